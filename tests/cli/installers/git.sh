#!/bin/bash
# Clones at a tag, then fetches into an empty repository as well.
set -eu
release=v0.4.1
home=$HOME/.quench
git clone --quiet --depth 1 --branch "$release" https://forge.example/smith/quench.git "$home"
git -C "$home" fsck --strict
git -C "$home" fetch --quiet origin
git init --quiet "$home-themes"
git -C "$home-themes" pull --quiet https://forge.example/smith/themes master
cp "$home/templates/rc" ~/.quenchrc
