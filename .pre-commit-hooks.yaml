- id: cos-verify
  name: cos verify
  description: Hold what is staged against the Forbid and Require lines of the rules.
  entry: cos verify --staged
  language: python
  pass_filenames: false
  always_run: true
  verbose: true  # Or pre-commit would hide warnings and waivers.
  stages: [pre-commit, pre-merge-commit]

- id: cos-verify-with-message
  name: cos verify
  description: The same, once the commit's message is written, so that a waiver in it counts.
  entry: cos verify --staged --message
  language: python
  always_run: true
  verbose: true
  stages: [commit-msg]
