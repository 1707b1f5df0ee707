name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - name: Install the Pythons that the tests use, of which the last becomes python3
        run: |
          for version in 3.7 3.10 3.14; do
            micromamba create --quiet --yes --prefix "$RUNNER_TEMP/python$version" \
              --override-channels --channel conda-forge "python=$version"
            echo "$RUNNER_TEMP/python$version/bin" >>"$GITHUB_PATH"
          done
      - name: Make room for the frameworks
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup
      # As root, for the tests' own network namespaces and Docker engine.
      - run: sudo env "PATH=$PATH" CI=true .ci/run
