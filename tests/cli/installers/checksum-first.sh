#!/bin/sh
# A bare version, and a bare checksum that is fetched before its archive.
set -eu
version=$(wget -qO- https://get.example/tongs/stable.txt | grep '^v[0-9]')
url=https://get.example/tongs/$version/tongs-linux.tar.bz2
expected=$(wget -qO- "$url.sha512")
wget -qO /tmp/tongs.tar.bz2 "$url"
[ "$(sha512sum /tmp/tongs.tar.bz2 | cut -d ' ' -f 1)" = "$expected" ]
mkdir -p ~/.local/bin
tar -xjf /tmp/tongs.tar.bz2 --strip-components 1 -C ~/.local/bin
