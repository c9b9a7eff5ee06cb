#!/usr/bin/env bash
# Builds the action's own checkout into the file that find.sh chose.

# shellcheck source=action/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

command -v cargo >/dev/null ||
  die "No release fits this version of the action, and there is no cargo to build it. Install Rust in an earlier step, or set the input 'version' or 'binary'."

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
# The job's own toolchain file, flags and target are meant for the server.
cd "$CHECKOUT"
unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_TARGET
AWS_LC_SYS_PREBUILT_NASM=1 cargo install --locked --path . --root "$root" --target-dir "$root/target" ||
  die "cargo could not build mcp-interviewer. If the runner's Rust is too old, run 'rustup update stable' in an earlier step."
mv "$root/bin/${MCP_INTERVIEWER_ACTION_BINARY##*/}" "$MCP_INTERVIEWER_ACTION_BINARY"
