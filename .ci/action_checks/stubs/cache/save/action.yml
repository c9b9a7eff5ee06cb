name: Stand-in for actions/cache/save
description: Saves one file in the folder $KEPT/cache.
inputs:
  key: { description: The name of the entry. }
  path: { description: The file. }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        KEY: ${{ inputs.key }}
        FILE: ${{ inputs.path }}
      run: install -D "$FILE" "$KEPT/cache/$KEY"
