"""`cos hook HOST`: gather the facts, step the gate, commit, carry out the effects, and reply."""
