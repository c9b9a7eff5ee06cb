name: Stand-in for upload-sarif
description: Keeps the log in the folder $KEPT/uploads.
inputs:
  sarif_file: { description: The log. }
  token: { description: Not used. }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FILE: ${{ inputs.sarif_file }}
      run: mkdir -p "$KEPT/uploads" && cp "$FILE" "$(mktemp -p "$KEPT/uploads")"
