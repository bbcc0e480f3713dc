"""The rules' `Forbid:` and `Require:` lines, in a session. `cos.checks` has the engine."""
