name: Stand-in for actions/upload-artifact
description: Keeps one file in the folder $KEPT/artifacts.
inputs:
  name: { description: Not used. }
  path: { description: The file. }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FILE: ${{ inputs.path }}
      run: install -D -t "$KEPT/artifacts" "$FILE"
