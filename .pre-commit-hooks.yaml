- id: miesc
  name: MIESC
  description: Fail on Solidity findings that the commit adds. It needs miesc on the PATH.
  entry: miesc scan
  args: [--diff, HEAD]
  language: system
  files: \.sol$
  # A change can cause a bug in another file, and naming a test would bring it into scope.
  pass_filenames: false
