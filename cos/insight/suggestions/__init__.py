"""What the history says to change: one module for each kind of suggestion."""
