name: Speed stats
description: Benchmarks a pull request's wheel, posts the Speed stats comment and gates automerge
branding:
  icon: activity
  color: blue

# Written by .ci/inputs.py from the table in bot/cli/options.py.
inputs:
  command:
    description: "measure, follow, resolve, publish, ci-failed, docs-preview, history, check-config, doctor; default: follow with workflow, else measure"
  token:
    description: "the token for GitHub's API"
    default: "${{ github.token }}"
  config:
    description: "the config file; default: .github/speed-stats.toml, if it exists"
  suite:
    description: "a name that gives this suite its own results, comment, check and history"
  built:
    description: "what the build job checked out, merge or head; default: merge"
  pr:
    description: "the pull request, for an event that names none, such as workflow_dispatch"
  workflow:
    description: "the file of the workflow that builds the wheel, such as ci.yml"
  head:
    description: "the build under test; default on the command line: the pinned OneFlow release"
  head-artifact:
    description: "the artifact that holds the wheel under test"
  run-id:
    description: "the run that has head-artifact; default: this one"
  base:
    description: "the build that head would merge into"
  base-artifact:
    description: "the artifact that holds the wheel in push and merge_group runs"
  base-commit:
    description: "the commit of base; default: worked out from the event"
  wait:
    description: "how long to wait for a base-artifact that is still being built; default: 10min"
  reference:
    description: "such as torch==2.7.1, or none; default: PyTorch, if head is a framework"
  shard:
    description: "I/N takes only the I-th of N parts of the suite; default: 1/1"
  budget:
    description: "how long to go on measuring unsettled cases; default: the config's, else 10min"
  container:
    description: "false measures on the runner, where nothing confines the pull request's code; default: true"
  image:
    description: "a ready-made image; default: built from the action's Dockerfile"
  index-url:
    description: "the package index to install from; default: PyPI"
  env:
    description: "variables for the workers, one NAME=VALUE a line"
  mounts:
    description: "what else the container may read, one PATH[:PATH_INSIDE] a line"
  commit:
    description: "after workflow_dispatch, the head that was measured"
  stage:
    description: "running marks the report as stale, and labels applies labels to its verdict"
  skip:
    description: "why measuring was skipped on purpose"
  job:
    description: "the name of the job that failed; on workflow_run, leave it out"
  url:
    description: "where the docs preview is"
  dashboard:
    description: "the file to write the history's plots to, as one HTML page"

outputs:
  verdict:
    description: pass, unsure or fail
    value: ${{ steps.bot.outputs.verdict }}
  results:
    description: The path of the results file
    value: ${{ steps.bot.outputs.results }}
  comment-url:
    description: The address of the Speed stats comment
    value: ${{ steps.bot.outputs.comment-url }}
  commit:
    description: The commit under test, empty for a closed pull request
    value: ${{ steps.bot.outputs.commit }}
  base-commit:
    description: The commit that base must be built from, empty if nothing tells
    value: ${{ steps.bot.outputs.base-commit }}
  run-id:
    description: The run that has head-artifact
    value: ${{ steps.bot.outputs.run-id }}

runs:
  using: composite
  steps:
    - name: Take the config, the template and the workloads from the default branch
      if: inputs.command == ''
      uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
      with:
        ref: ${{ github.event.repository.default_branch }}
        path: .speed-stats
        persist-credentials: false

    - name: Install speed-stats
      shell: bash
      # From /, so that a .python-version in the checkout does not choose the Python.
      run: |
        cd /
        command -v python3 >/dev/null || { echo "::error::speed-stats: install python3 on this runner."; exit 2; }
        python3 -I "$GITHUB_ACTION_PATH/bot/action/install.py" "$RUNNER_TEMP/speed-stats"
      env:
        SPEED_STATS_INDEX: ${{ inputs.index-url }}

    - id: bot
      name: Run speed-stats
      shell: bash
      # exec lets a cancellation's signal reach the bot. -I keeps the checkout's modules out of it.
      run: exec "$RUNNER_TEMP/speed-stats/bin/python" -I -m bot.action
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SPEED_STATS_CHECKOUT: ${{ inputs.command == '' && '.speed-stats' || '' }}
        SPEED_STATS_INPUTS: ${{ toJSON(inputs) }}

    - name: Remove the container if the bot was killed
      if: always() && steps.bot.outcome != 'success' && steps.bot.outputs.container != ''
      shell: bash
      run: docker rm --force --volumes "$CONTAINER" 2>/dev/null || true
      env:
        CONTAINER: ${{ steps.bot.outputs.container }}

    - name: Upload the results
      if: always() && steps.bot.outputs.artifact != ''
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: ${{ steps.bot.outputs.artifact }}
        path: ${{ steps.bot.outputs.results }}
        if-no-files-found: error

    - name: Upload the HTML report
      if: always() && steps.bot.outputs.page-artifact != ''
      continue-on-error: true
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: ${{ steps.bot.outputs.page-artifact }}
        path: ${{ steps.bot.outputs.page }}
