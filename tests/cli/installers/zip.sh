#!/bin/bash
# Moves a program out of a zip's folder, asks before it edits PATH.
set -euo pipefail
target=linux-any
bin=$HOME/.rivet/bin
mkdir -p "$bin"
curl -fsSL -o "$bin/rivet.zip" "https://get.example/latest/rivet-$target.zip"
unzip -oqd "$bin" "$bin/rivet.zip"
mv "$bin/rivet-$target/rivet" "$bin/rivet"
read -rp 'Add it to PATH? [y/N] ' answer </dev/tty
[ "$answer" = y ] && echo "export PATH=\$PATH:$bin" >>~/.bashrc
