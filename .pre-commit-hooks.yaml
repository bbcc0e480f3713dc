- id: cos-check
  name: cos check
  description: Find faults in the rules that cos delivers.
  entry: cos check
  language: python
  pass_filenames: false
  always_run: true
