"""What the hosts' installers and diagnoses are built from. No hook loads any of it."""
