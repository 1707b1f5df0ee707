# Measures wheels from OneFlow's own store. test.yml calls it once the build is done: see docs/oneflow.md.
name: Speed test

on:
  workflow_call:
    inputs:
      ssh-tank-host:
        type: string
        required: true
      ssh-tank-path:
        type: string
        required: true
      # For a rerun from workflow_dispatch.
      pr:
        type: string
      budget:
        type: string
    secrets:
      OSS_ACCESS_KEY_ID:
        required: false
      OSS_ACCESS_KEY_SECRET:
        required: false

permissions: {}

jobs:
  speed-test:
    runs-on: [self-hosted, linux, cuda-c]
    # Leaves room for a rerun's larger budget.
    timeout-minutes: 120
    permissions:
      contents: read
      pull-requests: read
    steps:
      # Not sparse: a runner's workspace would stay sparse for the jobs that follow.
      - name: Take the config from the default branch
        uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - id: commits
        uses: OWNER/speed-stats@v1
        with:
          command: resolve
          built: head
          pr: ${{ inputs.pr }}

      # The store is keyed by a digest of the source, so both commits are checked out. Neither is run.
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          ref: ${{ steps.commits.outputs.commit }}
          path: head
          persist-credentials: false
      - id: head-digest
        uses: Oneflow-Inc/get-oneflow/cache-complete@a548b3a00be23b51aa59f3dfd41e3e94a683f808 # ci-test-with-cu118
        with:
          oneflow-src: head
          entry: cu118
          digest-type: build
        env:
          OSS_ACCESS_KEY_ID: ${{ secrets.OSS_ACCESS_KEY_ID }}
          OSS_ACCESS_KEY_SECRET: ${{ secrets.OSS_ACCESS_KEY_SECRET }}
      - id: head
        uses: Oneflow-Inc/get-oneflow/digest/download@a548b3a00be23b51aa59f3dfd41e3e94a683f808 # ci-test-with-cu118
        with:
          digest: ${{ steps.head-digest.outputs.build-digest }}
          # A download empties this folder first, so each side has its own.
          digest-cache-dir: head-wheel
          entry: cu118
          ssh-tank-host: ${{ inputs.ssh-tank-host }}
          ssh-tank-path: ${{ inputs.ssh-tank-path }}

      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          ref: ${{ steps.commits.outputs.base-commit }}
          path: base
          persist-credentials: false
      - id: base-digest
        uses: Oneflow-Inc/get-oneflow/cache-complete@a548b3a00be23b51aa59f3dfd41e3e94a683f808 # ci-test-with-cu118
        with:
          oneflow-src: base
          entry: cu118
          digest-type: build
        env:
          OSS_ACCESS_KEY_ID: ${{ secrets.OSS_ACCESS_KEY_ID }}
          OSS_ACCESS_KEY_SECRET: ${{ secrets.OSS_ACCESS_KEY_SECRET }}
      - id: base
        # A base that the store lacks is reported as missing.
        continue-on-error: true
        uses: Oneflow-Inc/get-oneflow/digest/download@a548b3a00be23b51aa59f3dfd41e3e94a683f808 # ci-test-with-cu118
        with:
          digest: ${{ steps.base-digest.outputs.build-digest }}
          digest-cache-dir: base-wheel
          entry: cu118
          ssh-tank-host: ${{ inputs.ssh-tank-host }}
          ssh-tank-path: ${{ inputs.ssh-tank-path }}

      - uses: OWNER/speed-stats@v1
        with:
          command: measure
          head: ${{ steps.head.outputs.entry-dir }}/whl
          base: ${{ steps.base.outputs.entry-dir }}/whl
          base-commit: ${{ steps.commits.outputs.base-commit }}
          budget: ${{ inputs.budget }}
          env: NCCL_P2P_DISABLE=1
