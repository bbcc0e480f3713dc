"""The gate: one pure function that decides whether an agent's edit goes through.

`step.step(state, event, facts)` returns the next state, a verdict and some effects. Nothing in
this package reads a file, a database or a clock. The invariant stands in `denials.obstacle`.
"""
