#!/usr/bin/env bash
# Installs `hello` for the current user. An example: its host does not exist.
set -eu

bin="$HOME/.hello/bin"
version=$(curl -fsS --max-time 5 https://get.hello.example/latest/version 2>/dev/null || echo 1.0.0)

mkdir -p "$bin"
printf '#!/bin/sh\necho "Hello, world"\n' >"$bin/hello"
chmod +x "$bin/hello"

# shellcheck disable=SC2016
echo 'export PATH="$HOME/.hello/bin:$PATH"' >>"$HOME/.bashrc"

echo "Installed hello $version in $bin"
