"""From roots to closure to pages, and the gate that waits for them."""
