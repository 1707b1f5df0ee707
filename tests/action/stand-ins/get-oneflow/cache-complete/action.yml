name: Stand-in for Oneflow-Inc/get-oneflow/cache-complete
description: Takes the digest from a file in the source
inputs:
  oneflow-src:
    description: The source
outputs:
  build-digest:
    description: Its digest
    value: ${{ steps.read.outputs.digest }}
runs:
  using: composite
  steps:
    - id: read
      shell: bash
      run: echo "digest=$(cat "$SOURCE/digest")" >>"$GITHUB_OUTPUT"
      env:
        SOURCE: ${{ inputs.oneflow-src }}
