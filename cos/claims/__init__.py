"""One owner for each lineage of paths: claims, the notes left for their owners, and the board."""
