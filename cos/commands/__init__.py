"""Commands that agents wait for. They run without typer, which registers the same functions for help."""
