"""Give a coding agent the rules its task needs, and prove that they arrived."""
