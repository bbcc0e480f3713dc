"""What the ledger says about the rules."""
