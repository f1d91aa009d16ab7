#!/bin/sh
# Picks an asset from a forge's release JSON.
set -eu
cd "$(mktemp -d)"
url=$(curl -fsSL https://api.forge.example/repos/smith/anvil/releases/latest |
    grep browser_download_url | cut -d '"' -f 4 | grep "$(uname -m)-unknown-linux-musl")
curl -fsSL "$url" -o anvil.tar.gz
tar -xf anvil.tar.gz
sudo cp anvil /usr/local/bin/
sudo cp man/* /usr/local/share/man/
