#!/usr/bin/env bash
# Sets the output `binary` to the given binary or a downloaded release. Where there is neither, it
# sets `cache-key` too, and `binary` is where the build has to go.

# shellcheck source=action/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

given=${MCP_INTERVIEWER_INPUT_BINARY:-}
requested=${MCP_INTERVIEWER_INPUT_VERSION:-}
releases=${MCP_INTERVIEWER_RELEASES_URL:-https://github.com/$MCP_INTERVIEWER_ACTION_REPOSITORY/releases}

use() {
  printf 'binary=%s\n' "$1" >>"$GITHUB_OUTPUT"
  exit 0
}

use_given() {
  case $given in *$'\n'* | *$'\r'*) die "The input 'binary' must be a single line." ;; esac
  if [ ! -f "$given" ]; then given=$(type -P -- "$given") || true; fi
  [ -x "$given" ] || die "The input 'binary' names no executable file, in the workspace or on the PATH."
  use "$(cd -- "$(dirname -- "$given")" && pwd)/$(basename -- "$given")"
}

target() {
  case ${RUNNER_OS:-}-${RUNNER_ARCH:-} in
    Linux-X64) echo x86_64-unknown-linux-musl ;;
    Linux-ARM64) echo aarch64-unknown-linux-musl ;;
    macOS-X64) echo x86_64-apple-darwin ;;
    macOS-ARM64) echo aarch64-apple-darwin ;;
    # Windows on Arm runs x86-64 programs.
    Windows-*) echo x86_64-pc-windows-msvc ;;
    *) echo unreleased ;;
  esac
}

# download FILE: from the release into $downloads.
download() {
  local status
  status=$(curl --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 300 \
    --output "$downloads/$1" --write-out '%{http_code}' --url "$release/$1") || return 1
  if [ "$status" != 200 ]; then
    echo "The release has no $1 (HTTP $status)."
    return 1
  fi
}

is_release_of_this_source() {
  download source.sha256 || return 1
  if [ "$(cut -c1-64 <"$downloads/source.sha256")" != "$digest" ]; then
    echo "This commit's source differs from that of release $version."
    return 1
  fi
}

# Once there is an archive, nothing that goes wrong may lead to a build: it could hide tampering.
install_archive() {
  download "$archive.sha256" || die "The checksum of $archive could not be downloaded."
  [ "$(sha256 <"$downloads/$archive")" = "$(cut -c1-64 <"$downloads/$archive.sha256")" ] ||
    die "$archive does not match its SHA-256 checksum, so it is not used."
  (cd "$folder" && tar -xzf - "$name") <"$downloads/$archive"
  echo "Downloaded release $version."
  use "$folder/$name"
}

if [ -n "$given" ]; then use_given; fi

version=${requested#v}
version=${version:-$(own_version)}
if [ "$version" = latest ]; then
  release=$releases/latest/download
elif [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
  release=$releases/download/v$version
else
  die "The input 'version' is a release such as 0.1.0, or 'latest'."
fi

name=$(binary_name "$(target)")
archive=$(archive_name "$(target)")
digest=$(source_digest)
folder=$RUNNER_TEMP/mcp-interviewer-bin/${requested:-${digest:0:16}}
# An earlier use in this job has been here.
if [ -x "$folder/$name" ]; then use "$folder/$name"; fi
mkdir -p "$folder"
downloads=$(mktemp -d)
trap 'rm -rf "$downloads"' EXIT

if { [ -n "$requested" ] || is_release_of_this_source; } && download "$archive"; then install_archive; fi
if [ "$version" != "$(own_version)" ]; then die "Release $version could not be downloaded for this platform."; fi

echo "No release fits, so the action's own source is built. The result is cached."
# A build depends on the system's C library, so it is not shared between system releases.
system=$({ echo "${ImageOS:-}" && cat /etc/os-release 2>/dev/null; } | sha256) || true
echo "cache-key=mcp-interviewer-${RUNNER_OS:-}-${RUNNER_ARCH:-}-${system:0:8}-$digest" >>"$GITHUB_OUTPUT"
use "$folder/$name"
