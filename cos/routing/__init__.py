"""From an intent to the roots that fit it."""
