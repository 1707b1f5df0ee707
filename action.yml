name: Speed stats
description: Benchmarks a pull request's OneFlow wheel, posts the Speed stats comment and gates automerge
branding:
  icon: activity
  color: blue

inputs:
  command:
    description: measure, resolve, publish, ci-failed, docs-preview, history or check-config
    required: true
  token:
    description: The token for GitHub's API
    default: ${{ github.token }}
  config:
    description: The config file, by default .github/speed-stats.toml if that exists
  index-url:
    description: The package index to install from, by default PyPI
  suite:
    description: A name that gives this suite its own results, comment, check and history
  built:
    description: What the build job checked out, merge (the default) or head
  head:
    description: The build under test, as a path or glob
  head-artifact:
    description: The artifact that holds the wheel under test
  run-id:
    description: The run that has head-artifact, by default this one
  base:
    description: The build to compare with, as a path or glob
  base-artifact:
    description: The artifact that holds the wheel in push runs
  base-commit:
    description: The commit of base, by default worked out from the event
  reference:
    description: The PyTorch to compare with, such as torch==2.7.1, or none
  shard:
    description: I/N measures the I-th of N parts of the suite
  budget:
    description: How long to go on measuring unsettled cases, such as 20min
  container:
    description: false measures on the runner itself, where nothing confines the pull request's code
  image:
    description: A ready-made image, by default built from the action's Dockerfile
  env:
    description: Variables for the workers, one NAME=VALUE a line
  mounts:
    description: What else the container may read, one PATH or PATH:PATH_INSIDE a line
  pr:
    description: The pull request's number, after workflow_dispatch
  commit:
    description: With pr, the head that was measured
  stage:
    description: running marks the report as stale, and labels applies labels to the stored verdict
  skip:
    description: Why measuring was skipped on purpose
  job:
    description: The name of the job that failed, for a step inside that job
  url:
    description: Where the docs preview is
  dashboard:
    description: The file to write the history's dashboard to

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
    - id: own
      name: Look for Python 3.11 or newer
      shell: bash
      run: '"$GITHUB_ACTION_PATH/bot/action/find-python.sh"'

    - id: fetched
      name: Fetch a Python
      if: steps.own.outputs.python == ''
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install speed-stats
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/bot/action"
        ./with-python.sh ./install.sh "$PYTHON" "$RUNNER_TEMP/speed-stats"
      env:
        FETCHED_PYTHON: ${{ steps.fetched.outputs.python-path }}
        PYTHON: ${{ steps.own.outputs.python || steps.fetched.outputs.python-path }}
        SPEED_STATS_INDEX: ${{ inputs.index-url }}

    - id: bot
      name: Run speed-stats
      shell: bash
      # exec lets a cancellation's signal reach the bot. -I keeps the checkout's modules out of it.
      run: exec "$GITHUB_ACTION_PATH/bot/action/with-python.sh" "$RUNNER_TEMP/speed-stats/bin/python" -I -m bot.action
      env:
        FETCHED_PYTHON: ${{ steps.fetched.outputs.python-path }}
        GITHUB_TOKEN: ${{ inputs.token }}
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
