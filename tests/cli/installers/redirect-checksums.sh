#!/bin/bash
# Reads the tag from a redirect, and checks an xz archive against a list.
set -euo pipefail
releases=https://forge.example/smith/bellows/releases
tag=$(curl -fsSLI -o /dev/null -w '%{url_effective}' "$releases/latest")
version=${tag##*/v}
name=bellows-$version-linux-$(uname -m)
work=$(mktemp -d)
curl -fsSL "$releases/download/v$version/$name.tar.xz" -o "$work/$name.tar.xz"
curl -fsSL "$releases/download/v$version/SHA256SUMS" -o "$work/sums"
(cd "$work" && sha256sum -c sums)
tar -xJf "$work/$name.tar.xz" -C "$work"
install -D "$work/$name/bin/bellows" "$1/bellows"
