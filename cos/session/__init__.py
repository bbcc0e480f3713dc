"""What each hook event does to an agent: the layer that joins the stores to the decisions."""
