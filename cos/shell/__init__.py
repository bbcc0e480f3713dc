"""What a shell command runs, and what it writes."""
