#!/bin/sh
# Leaves all the work to a downloaded, compressed program.
set -eu
init=$(mktemp -d)/ingot-init
curl -fsSL "https://get.example/dist/$(uname -m)/ingot-init.gz" | gunzip >"$init"
chmod +x "$init"
"$init" "$@"
