name: MIESC
description: Audit Solidity with MIESC, and report to code scanning

inputs:
  command:
    description: "`scan` for the built-in analyzers, or `audit` to install and run the recommended tools too"
    default: scan
  path:
    description: The file, folder or project to audit
    default: "."
  diff:
    description: A git reference. Only findings that are new since then fail the job.
    default: ""
  fail-on:
    description: The least severity that fails the job, or `never`. By default, as miesc.toml says, else `high`.
    default: ""
  args:
    description: More arguments for MIESC, one a line
    default: ""
  upload:
    description: "Whether to upload to code scanning, which needs the permission `security-events: write`"
    default: "true"
  category:
    description: The category of the upload. Each run of this action on one commit needs its own.
    default: miesc

outputs:
  report:
    description: The path of the JSON report
    value: ${{ steps.run.outputs.report }}
  sarif:
    description: The path of the SARIF file
    value: ${{ steps.run.outputs.sarif }}
  exit-code:
    description: MIESC's exit code
    value: ${{ steps.run.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: source
      name: Identify the source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" identify'
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/miesc-build
        key: miesc-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - name: Build MIESC
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" build'
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/miesc-build
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - id: run
      name: Run MIESC
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_DIFF: ${{ inputs.diff }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ARGS: ${{ inputs.args }}
      run: '"$GITHUB_ACTION_PATH/scripts/action" run'
    - if: inputs.upload == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.run.outputs.sarif }}
        category: ${{ inputs.category }}
    - name: Pass on the exit code
      shell: bash
      env:
        CODE: ${{ steps.run.outputs.exit-code }}
      run: exit "$CODE"
