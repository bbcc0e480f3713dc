"""`cos site`: every agent at a glance, and what waits for the person."""
