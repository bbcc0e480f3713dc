"""The files that a tool reads by itself, such as AGENTS.md. The index and `cos adopt` read them."""
