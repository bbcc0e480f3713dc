"""Rules that check themselves: one engine for the hook, `cos verify`, `cos replay` and the loop."""
