#!/bin/sh
# Streams a zstd archive into the system, and sets up an account and a service.
set -eu
curl -fsSL https://get.example/kiln-linux.tar.zst | zstd -d | sudo tar -xf - -C /usr/local
test -x /usr/local/bin/kiln
id kiln 2>/dev/null || sudo useradd -r -s /bin/false -m -d /var/lib/kiln kiln
sudo chown "$(id -u kiln)" /var/lib/kiln
printf '[Service]\nExecStart=/usr/local/bin/kiln\n' | sudo tee /etc/systemd/system/kiln.service
sudo systemctl enable --now kiln.service
systemctl is-active kiln
