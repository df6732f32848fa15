name: MIESC

on:
  push:
    branches: [main, master]
  pull_request:

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  miesc:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # A pull request is compared with the commit that it branched from.
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      # Install the project's packages here if it imports from node_modules, as in:
      # - run: npm ci --ignore-scripts
      - name: Fetch MIESC
        uses: actions/checkout@v5
        with:
          # The repository that holds MIESC's source. Add a `ref` to pin its version.
          repository: "<owner>/<name>"
          # There its example contracts are out of scope.
          path: node_modules/miesc-action
          persist-credentials: false
      - uses: ./node_modules/miesc-action
        with:
          command: scan
          path: "."
          diff: ${{ github.event.pull_request.base.sha }}
