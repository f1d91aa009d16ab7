#!/bin/sh
# Stores a key, verifies a signature, and finds the version on a web page.
set -eu
version=$(curl -fsSL https://forge.example/smith/mould/releases | grep -o 'mould-[0-9]*\.[0-9]*\.[0-9]*' | head -n 1)
curl -fsSL https://get.example/key.asc | gpg --dearmor -o /usr/share/keyrings/mould.gpg
cd /tmp
curl -fsSLO "https://get.example/$version.run" -O "https://get.example/$version.run.asc"
gpg --keyring /usr/share/keyrings/mould.gpg --verify "$version.run.asc" "$version.run"
mv "$version.run" /opt/mould
