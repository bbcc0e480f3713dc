"""Long work keeps its course: the transcript, the current state, and the context thresholds."""
