"""`cos move`: a rule and its children go to another file, and nobody loses them."""
