"""`cos curate`: what would make a corpus cheaper and better connected, as a work list."""
