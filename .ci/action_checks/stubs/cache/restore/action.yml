name: Stand-in for actions/cache/restore
description: Restores one file from the folder $KEPT/cache.
inputs:
  key: { description: The name of the entry. }
  path: { description: The file. }
outputs:
  cache-hit:
    description: Whether there was such an entry.
    value: ${{ steps.restore.outputs.hit }}
runs:
  using: composite
  steps:
    - id: restore
      shell: bash
      env:
        KEY: ${{ inputs.key }}
        FILE: ${{ inputs.path }}
      run: if [ -f "$KEPT/cache/$KEY" ]; then cp "$KEPT/cache/$KEY" "$FILE" && echo hit=true >>"$GITHUB_OUTPUT"; fi
