name: rerunproof
description: Fails the job if a batch pipeline is not safe to rerun.

inputs:
  config:
    description: The config file, or a folder that has several further down.
    default: rerunproof.yaml
  args:
    description: More options for `rerunproof run`, split at spaces, such as `--budget 5m`.
    default: ""
  depth:
    description: quick, light or full. By default, the one that the config or the baseline has.
    default: ""
  cache:
    description: '"true" keeps verdicts between jobs, so that an unchanged pipeline is not run again.'
    default: "false"
  baseline:
    description: A report.json or an output folder whose findings are known. With shards, give it to the step that merges.
    default: ""
  redact:
    description: '"true" drops cell values and the pipeline''s output from every report.'
    default: "false"
  shard:
    description: I/N. Runs one shard, and leaves the verdict to the step that merges.
    default: ""
  merge:
    description: '"true" runs nothing, but fetches every shard''s artifact and merges them.'
    default: "false"
  out:
    description: The folder for the report.
    default: rerunproof-out
  artifact:
    description: The name of the uploaded report. Each gate in a workflow needs its own.
    default: rerunproof
  release:
    description: The URL of a folder with a release's files. By default, the release whose tag is the action's ref.
    default: ""
  sha256:
    description: The checksum that the tarball for the runner's architecture must have. By default, the one that the release lists.
    default: ""

outputs:
  verdict:
    description: pass, fail or inconclusive; or broken, if one of several configs is. Empty for a shard, and after bad usage.
    value: ${{ steps.gate.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: installed
      shell: bash
      env:
        INSTALL_RELEASE: ${{ inputs.release }}
        INSTALL_SHA256: ${{ inputs.sha256 }}
        INSTALL_REPOSITORY: ${{ github.action_repository }}
        INSTALL_REF: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/install.sh"'

    - if: steps.installed.outputs.found != 'true'
      uses: actions/cache@v5
      with:
        path: ~/.cache/rerunproof/ccache
        key: rerunproof-${{ runner.arch }}-${{ github.run_id }}
        restore-keys: rerunproof-${{ runner.arch }}-

    - if: steps.installed.outputs.found != 'true'
      shell: bash
      run: |
        CCACHE_DIR=~/.cache/rerunproof/ccache "$GITHUB_ACTION_PATH/../build"
        realpath "$GITHUB_ACTION_PATH/../../build/bin" >>"$GITHUB_PATH"

    - if: inputs.merge == 'true'
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ inputs.artifact }}-shard-*
        path: ${{ inputs.out }}-shards

    - id: verdicts
      if: inputs.cache == 'true' && inputs.merge != 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/rerunproof-cache
        key: rerunproof-verdicts-${{ inputs.artifact }}-${{ inputs.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: rerunproof-verdicts-${{ inputs.artifact }}-${{ inputs.shard }}-

    # Inputs reach the script as variables, so the shell never interprets them.
    - id: gate
      shell: bash
      env:
        GATE_CONFIG: ${{ inputs.config }}
        GATE_ARGS: ${{ inputs.args }}
        GATE_DEPTH: ${{ inputs.depth }}
        GATE_CACHE: ${{ inputs.cache }}
        GATE_BASELINE: ${{ inputs.baseline }}
        GATE_REDACT: ${{ inputs.redact }}
        GATE_SHARD: ${{ inputs.shard }}
        GATE_MERGE: ${{ inputs.merge }}
        GATE_OUT: ${{ inputs.out }}
      run: '"$GITHUB_ACTION_PATH/gate.sh"'

    # A red job saves too, so that the pipelines which passed are not run again.
    - if: ${{ !cancelled() && steps.verdicts.outcome == 'success' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/rerunproof-cache
        key: ${{ steps.verdicts.outputs.cache-primary-key }}

    - if: ${{ !cancelled() && steps.gate.outputs.written == 'true' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}${{ steps.gate.outputs.suffix }}
        path: |
          ${{ inputs.out }}
          ${{ inputs.redact == 'true' && format('!{0}/cases', inputs.out) || '' }}
          ${{ inputs.redact == 'true' && format('!{0}/*/cases', inputs.out) || '' }}
        overwrite: true
