#!/bin/sh
# An installer with a package, an account and a unit. The test puts VERSION and a package source before it.
set -e
sudo apt-get install -y -qq widget-tools
id widget >/dev/null 2>&1 || sudo useradd -r -s /bin/false -U -m -d /var/lib/widget widget
sudo usermod -aG widget "$(id -un)"
printf '#!/bin/sh\nexec /usr/bin/sleep 999%s\n' "$VERSION" >/tmp/widget
sudo install -m 755 /tmp/widget /usr/local/bin/widget
sudo tee /etc/systemd/system/widget.service >/dev/null <<END
[Service]
Type=exec
User=widget
ExecStart=/usr/local/bin/widget
[Install]
WantedBy=multi-user.target
END
sudo systemctl daemon-reload
sudo systemctl enable widget
sudo systemctl restart widget
