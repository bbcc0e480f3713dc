"""Commands that write for an agent. Where a sandbox forbids that, the hook does their work."""
