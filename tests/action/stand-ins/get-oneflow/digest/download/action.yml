name: Stand-in for Oneflow-Inc/get-oneflow/digest/download
description: Copies a folder of the test's store, after emptying the place for it as the real action does
inputs:
  digest:
    description: The source's digest
  digest-cache-dir:
    description: Where to put it
    default: digest-cache
  ssh-tank-path:
    description: The store
outputs:
  entry-dir:
    description: The folder that has whl/
    value: ${{ inputs.digest-cache-dir }}/${{ inputs.digest }}
runs:
  using: composite
  steps:
    - shell: bash
      run: rm -rf "$INTO" && mkdir "$INTO" && cp -r "$ENTRY" "$INTO"
      env:
        ENTRY: ${{ inputs.ssh-tank-path }}/${{ inputs.digest }}
        INTO: ${{ inputs.digest-cache-dir }}
