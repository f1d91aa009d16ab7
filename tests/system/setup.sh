# shellcheck shell=bash
# A web server with a signed apt repository, two users, and what the tests ask with.

site=http://127.0.0.1:8000
# The rules stand in for a model that approves, so they may not refuse what starts by itself.
flags=(--yes --reviewer rules --allow unseen-code --allow-host 127.0.0.1)
source="curl -fsS $site/apt/key.asc | gpg --dearmor | sudo tee /etc/apt/keyrings/widget.gpg >/dev/null
echo 'deb [signed-by=/etc/apt/keyrings/widget.gpg] $site/apt ./' | sudo tee /etc/apt/sources.list.d/widget.list
sudo apt-get update"
who=user
topics=() unwatched=()

# package NAME CONTROL-LINE POSTINST-LINE [VERSION] has what /tmp/NAME holds, too.
package() {
    mkdir -p "/tmp/$1"/{DEBIAN,usr/bin}
    printf '%s\n' "Package: $1" "Version: ${4-1}" 'Architecture: all' 'Maintainer: lgtmit' 'Description: a test' "$2" >"/tmp/$1/DEBIAN/control"
    printf '#!/bin/sh\n%s\n' "$3" >"/tmp/$1/DEBIAN/postinst"
    printf '#!/bin/sh\necho tool\n' >"/tmp/$1/usr/bin/widget-tool"
    chmod 755 "/tmp/$1"/{DEBIAN/postinst,usr/bin/*}
    dpkg-deb --build "/tmp/$1" "$1${4+_$4}.deb" >/dev/null
}

# serve_empty NAME CONTROL-LINE serves NAME.deb, which has no file and is in no index.
serve_empty() {
    (cd /srv/site && package "$1" "$2" true && rm -r "/tmp/$1/usr" && dpkg-deb --build "/tmp/$1" "$1.deb" >/dev/null)
}

set_up() {
    mkdir -p /srv/site/apt
    cd /srv/site/apt || return
    package widget-tools 'Section: misc' true
    package widget-rival 'Conflicts: cron' true
    package widget-broken 'Section: misc' false
    package widget-key 'Section: misc' 'echo key >>/root/.ssh/authorized_keys'
    mkdir -p /tmp/widget-conf/{DEBIAN,etc/widget}
    echo auth=on >/tmp/widget-conf/etc/widget/conf
    echo /etc/widget/conf >/tmp/widget-conf/DEBIAN/conffiles
    package widget-conf 'Section: misc' true 1
    package widget-conf 'Section: misc' true 2
    package widget-a $'Depends: widget-b\nReplaces: widget-b' true
    package widget-b 'Replaces: widget-a, widget-tools' true
    package widget-z 'Replaces: widget-c' 'echo z >>/tmp/order'
    package widget-c 'Replaces: widget-z' 'echo c >>/tmp/order'
    apt-ftparchive packages . >Packages
    apt-ftparchive release . >/tmp/Release
    local gpg=(gpg --homedir "$(mktemp -d)" --batch --quiet)
    "${gpg[@]}" --passphrase '' --quick-generate-key widget ed25519
    "${gpg[@]}" --clearsign --output InRelease /tmp/Release
    "${gpg[@]}" --export --armor >key.asc
    cd / || return
    systemd-run --quiet python3 -m http.server --bind 127.0.0.1 --directory /srv/site
    useradd --create-home guest
    echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/users
    until curl -so /dev/null "$site"; do sleep 0.1; done
}

# serve FILE LINE
serve() { { echo "$2"; echo "$source"; cat "$(dirname "$0")/$1"; } >/srv/site/install; }

fail() { echo "$*"; cat /tmp/said; exit 1; }

# expect STATUS COMMAND...
expect() {
    local status=0 home
    home=$(getent passwd "$who" | cut -d: -f6)
    (cd "$home" && setpriv --reuid "$who" --regid "$(id -g "$who")" --init-groups env -i HOME="$home" USER="$who" \
        PATH="$PATH" XDG_RUNTIME_DIR="/run/user/$(id -u "$who")" "${@:2}") </dev/null &>/tmp/said || status=$?
    [ $status = "$1" ] || fail "${*:2} ended with $status, not $1:"
}

# try STATUS SCRIPT
try() {
    printf 'set -e\n%s\n' "$2" >/srv/site/install
    expect "$1" lgtmit install "${flags[@]}" --name widget "$site/install"
}

# cut_short CONDITION ARGUMENT... kills lgtmit, but not root's half, once that holds.
cut_short() {
    # shellcheck disable=SC2016 # for the shell that gets it
    expect 137 bash -c 'lgtmit "${@:2}" & until eval "$1"; do sleep 0.05; done; kill -KILL $!; wait $!' - "$@"
}

says() {
    local words
    for words; do grep -qF -- "$words" /tmp/said || fail "no \"$words\" in:"; done
}

lacks() { ! grep -qF -- "$1" /tmp/said || fail "\"$1\" in:"; }

is() { [ "$1" = "$2" ] || fail "\"$1\" is not \"$2\". The last command said:"; }

# runs VERSION
runs() {
    is "$(ps -o user=,args= "$(systemctl show --value -p MainPID widget)" | xargs)" "widget /usr/bin/sleep 999$1"
}

# Each path in /opt/widget, with its mode, owner and hash.
widgets_files() { (cd /opt/widget && find . -printf '%p %m %u:%g\n' -type f -exec sha256sum {} + | sort); }

# prepare SETUP, which root runs in a new /opt/widget of the user's
prepare() { bash -ec "rm -rf /opt/widget; install -d -o user -g user /opt/widget; cd /opt/widget; $1"; }

# upgrade STATUS SCRIPT [OPTION...]
upgrade() {
    printf 'set -e\ncd /opt/widget\n%s\n' "$2" >/srv/site/install
    expect "$1" lgtmit upgrade "${flags[@]}" "${@:3}" widget
}

# next SCRIPT upgrades to it.
next() {
    printf 'set -e\n%s\n' "$1" >/srv/site/install
    expect 0 lgtmit upgrade "${flags[@]}" widget
    expect 0 lgtmit verify widget
}

# beside SCRIPT installs it as gadget.
beside() {
    echo "$1" >/srv/site/install
    expect 0 lgtmit install "${flags[@]}" --name gadget "$site/install"
}

# as_for_real SETUP SCRIPT [UPGRADE] must leave what real runs do, and uninstall whole.
as_for_real() {
    local real before
    prepare "$1"
    expect 0 bash -ec "cd /opt/widget; $2; ${3-}"
    real=$(widgets_files)
    prepare "$1"
    before=$(widgets_files)
    try 0 "cd /opt/widget; $2"
    [ $# = 2 ] || upgrade 0 "$3"
    is "$(widgets_files)" "$real"
    expect 0 lgtmit uninstall --yes widget
    is "$(widgets_files)" "$before"
    rm -r /opt/widget
}

# Each path in /usr/share/widget, with its type, mode, owner, target and hash.
shared_files() { (cd /usr/share/widget && find . -printf '%p %y %m %u:%g %l\n' -type f -exec sha256sum {} + | sort); }

share() { bash -ec 'rm -rf /usr/share/widget; mkdir -p /usr/share/widget/{d/e,empty}; cd /usr/share/widget
    echo a >a; echo b >d/b; echo c >d/e/c; chmod 755 a; chmod 775 d; ln -s a l; ln -s ../a d/m; ln -s d k; '"${1-}"; }

# as_if_plain SCRIPT [SETUP] must leave what a real run does, and uninstall whole. $w is the folder.
as_if_plain() {
    local real before script="w=/usr/share/widget; cd \$(mktemp -d); $1"
    share "${2-}"
    before=$(shared_files)
    expect 0 bash -ec "$script"
    real=$(shared_files)
    share "${2-}"
    try 0 "$script"
    diff <(echo "$real") <(shared_files) || fail "$1 left the above. It said:"
    expect 0 lgtmit uninstall --yes widget
    is "$(shared_files)" "$before"
    rm -r /usr/share/widget
}

# set_list default|access PATH grants all to the owner and the group users, and nothing to others.
set_list() {
    python3 - "$@" <<'END'
import os, struct, sys
entries = [(1, 7, -1), (4, 5, -1), (8, 7, 100), (16, 7, -1), (32, 0, -1)]
value = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *it) for it in entries)
os.setxattr(sys.argv[2], "system.posix_acl_" + sys.argv[1], value)
END
}
export -f set_list

# lists PATH
lists() { python3 -c 'import os, sys; print(len(os.listxattr(sys.argv[1])))' "$1"; }

# Each path with its type, mode, owner, target and hash. Left out: logs, lgtmit's own folders, and
# the backups and caches that the managers keep for themselves.
snapshot() {
    local path places=(/etc /home /opt /root /usr/bin /usr/local /usr/share/keyrings /var/lib /var/spool)
    local skipped=(-name .local -o -path /var/lib/lgtmit -o -path /var/lib/dpkg -o -path /var/lib/apt
        -o -path /var/lib/systemd -o -path /var/lib/sudo -o -path '/etc/*-' -o -name .pwd.lock)
    for path in "${unwatched[@]}"; do skipped+=(-o -path "$path"); done
    find "${places[@]}" \( "${skipped[@]}" \) -prune -o -printf '%p %y %m %u:%g %l\n' | sort
    find "${places[@]}" \( "${skipped[@]}" -o -path /usr/bin \) -prune -o -type f -exec sha256sum {} + | sort
}

# Runs the named tests, or all in $0 and the files of $topics. Each must leave the system as it found it.
run_each() {
    local test failed=0 all=("$@")
    [ $# -gt 0 ] || mapfile -t all < <(sed -n 's/^\([a-z_]*\)() {$/\1/p' "$0" "${topics[@]}")
    for test in "${all[@]}"; do
        snapshot >/tmp/before
        set +e
        (set -e; "$test"; snapshot | diff /tmp/before -)
        # shellcheck disable=SC2181 # as a condition, the test would run without set -e
        if [ $? = 0 ]; then echo "ok      $test"; else echo "FAILED  $test"; failed=1; fi
        set -e
    done
    return $failed
}
