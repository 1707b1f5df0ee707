name: Stand-in for Oneflow-Inc/get-oneflow/digest/download
description: Names a folder of the test's store
inputs:
  digest:
    description: The source's digest
  ssh-tank-path:
    description: The store
outputs:
  entry-dir:
    description: The folder that has whl/
    value: ${{ inputs.ssh-tank-path }}/${{ inputs.digest }}
runs:
  using: composite
  steps:
    - shell: bash
      run: test -d "$ENTRY"
      env:
        ENTRY: ${{ inputs.ssh-tank-path }}/${{ inputs.digest }}
