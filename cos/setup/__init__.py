"""Setting up a project and its hosts."""
