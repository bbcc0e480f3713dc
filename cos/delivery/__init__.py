"""From a task to the text that a model reads: the closure, its rendering, and its pages."""
