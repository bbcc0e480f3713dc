"""`cos replay`: the present rules, held against the project's last commits."""
