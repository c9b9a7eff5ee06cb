#!/usr/bin/env bash
# pack.sh BINARY TARGET FOLDER: writes one platform's files of a release, as find.sh expects them.

# shellcheck source=action/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

binary=$1 target=$2 folder=$3
name=$(binary_name "$target")
archive=$(archive_name "$target")

content=$(mktemp -d)
trap 'rm -rf "$content"' EXIT
cp "$binary" "$content/$name"
cp "$CHECKOUT/LICENSE" "$content"
mkdir -p "$folder"
(cd "$content" && tar -czf - "$name" LICENSE) >"$folder/$archive"
echo "$(sha256 <"$folder/$archive")  $archive" >"$folder/$archive.sha256"
source_digest >"$folder/source.sha256"
