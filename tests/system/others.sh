# shellcheck shell=bash disable=SC2016 # quoted text is for the shell that gets it
# What tests/system/managers sets up and asks with: the same packages for each manager, and rules for sudo and doas.

# offer NAME VERSION [RELATION OTHER] builds an rpm and a package of pacman's. Each holds
# /opt/NAME/version, and widget-conf has two settings files.
offer() {
    local tree=/tmp/trees/$1-$2 file=/srv/site/pacman/$1-$2-1-any.pkg.tar.gz settings=() fields=()
    mkdir -p "$tree/opt/$1"
    # Several versions of widget-core can be there at once, as of a kernel.
    [ "$1" = widget-core ] || echo "$2" >"$tree/opt/$1/version"
    case ${3-} in
        Provides) fields=("provides = $4") ;;
        Requires) fields=("depend = $4") ;;
        Recommends) fields=("optdepend = $4") ;;
        Conflicts) fields=("conflict = $4") ;;
        Obsoletes) fields=("replaces = ${4%% *}" "conflict = ${4%% *}") ;;
        Group) fields=("group = $4") ;;
    esac
    if [ "$1" = widget-conf ]; then
        mkdir -p "$tree/etc/widget"
        echo "theirs$2" | tee "$tree"/etc/widget/{conf,plain} >/dev/null
        settings=('%config(noreplace) /etc/widget/conf' '%config /etc/widget/plain')
        fields=('backup = etc/widget/'{conf,plain})
    fi
    printf '%s\n' "Name: $1" "Version: $2" 'Release: 1' 'BuildArch: noarch' 'License: MIT' 'Summary: a test' "${3+$3: $4}" \
        %description %install "cp -r $tree/. %{buildroot}" %files "/opt/$1" "${settings[@]}" >/tmp/spec
    rpmbuild --quiet -bb --define '_topdir /tmp/rpmbuild' --define '_rpmdir /srv/site/rpm' --define '__os_install_post true' /tmp/spec
    printf '%s\n' "pkgname = $1" "pkgver = $2-1" 'arch = any' 'size = 1' "${fields[@]}" >"$tree/.PKGINFO"
    (cd "$tree" && tar -czf "$file" .PKGINFO -- *)
    repo-add --quiet /srv/site/pacman/widget.db.tar.gz "$file"
}

set_up_repositories() {
    local name
    mkdir -p /srv/site/{rpm,pacman} /etc/yum.repos.d /etc/zypp/repos.d
    offer base 1
    offer mine 1
    offer widget-tools 1
    offer widget-tools 2
    offer widget-conf 1
    offer widget-conf 2
    offer widget-real 1 Provides widget-virtual
    offer widget-lite 1 Provides widget-conf
    offer widget-part 1 Group widget-group
    offer widget-full 1 Recommends widget-tools
    offer widget-rival 1 Conflicts mine
    offer widget-heir 1 Obsoletes 'mine < 2'
    offer widget-kin 1 Requires widget-heir
    offer widget-dated 1 Requires 'widget-tools = 1'
    offer widget-core 1
    offer widget-core 2
    offer widget-core 3
    createrepo_c --quiet /srv/site/rpm
    printf '%s\n' '[widget]' name=widget baseurl=file:///srv/site/rpm gpgcheck=0 | tee /etc/{yum.repos.d,zypp/repos.d}/widget.repo >/dev/null
    printf '%s\n' '[widget]' 'SigLevel = Never' 'Server = file:///srv/site/pacman' >>/etc/pacman.conf
    # As on the systems that have both.
    ln -s dnf /usr/bin/yum
    for name in dnf5 dnf4 microdnf; do [ -e /usr/bin/$name ] || ln -s "$(realpath /usr/bin/dnf)" /usr/bin/$name; done
    # zypper cannot read a database with no package, and each manager makes files on its first run.
    { dnf install -y base && zypper -n install base && pacman -Sy --noconfirm --dbonly base; } &>/tmp/said || fail "no manager starts:"
}

# set_up_signed_repository serves widget-tools 1 at $site/signed, with the key that signed it and another.
set_up_signed_repository() {
    local name signed=/srv/site/signed
    local -x GNUPGHOME
    GNUPGHOME=$(mktemp -d)
    mkdir $signed
    for name in vendor stranger; do
        gpg --batch --quiet --passphrase '' --quick-generate-key $name rsa2048
        gpg --export --armor $name >$signed/$name
    done
    cp /srv/site/rpm/noarch/widget-tools-1-1.noarch.rpm $signed
    rpmsign --define '_gpg_name vendor' --define '__gpg /usr/bin/gpg' --addsign $signed/*.rpm &>/tmp/said || fail 'nothing was signed:'
    createrepo_c --quiet $signed
}

# with_each FUNCTION [MANAGER...] runs it with each as $manager, and with a script's call of that as $add.
with_each() {
    local test=$1 manager add
    shift
    [ $# -gt 0 ] || set -- dnf yum zypper pacman
    for manager; do
        case $manager in
            dnf | yum) add="sudo $manager install -y" ;;
            zypper) add='sudo zypper -n in' ;;
            pacman) add='sudo pacman -Sy --noconfirm' ;;
        esac
        # shellcheck disable=SC2034 # for the test
        add=$add "$test"
        clear_packages
    done
}

# Each package but base, as NAME-VERSION.
installed() {
    { rpm -qa --qf '%{NAME}-%{VERSION}\n'; pacman -Q | sed 's/ /-/; s/-1$//'; } | sed /^base-/d | sort | xargs
}

# have NAME-VERSION installs it without lgtmit.
have() {
    case $manager in
        pacman) pacman -U --noconfirm "/srv/site/pacman/$1-1-any.pkg.tar.gz" >/dev/null ;;
        *) rpm -i "/srv/site/rpm/noarch/$1-1.noarch.rpm" ;;
    esac
}

clear_packages() {
    rpm -qa --qf '%{NAME}\n' | sed '/^base$/d' | xargs -r rpm -e 2>/dev/null
    pacman -Qq | sed '/^base$/d' | xargs -r pacman -Rn --noconfirm >/dev/null
    rm -rf /etc/widget
}

# brings NAME INSTALLED must leave those packages, also after uninstall, which names it.
brings() {
    try 0 "$add $1"
    expect 0 lgtmit uninstall --yes widget
    says "Kept: $1: packages stay"
    is "$(installed)" "$2"
}

set_up_elevators() {
    useradd --create-home asked
    echo asked:secret | chpasswd
    printf '%s\n' 'asked ALL=(ALL) ALL' 'Defaults:asked timestamp_timeout=0' >>/etc/sudoers.d/users
    printf '%s\n' 'permit nopass user' 'permit asked' >/etc/doas.conf
    mv /usr/bin/sudo /usr/bin/sudo.ws
    ln -s sudo.ws /usr/bin/sudo
}

# through_each FUNCTION runs it with each as $sudo, which is how a script calls it.
through_each() {
    local program sudo
    for program in sudo.ws sudo-rs doas; do
        sudo=${program%[.-]*}
        [ "$sudo" = doas ] || ln -sfn $program /usr/bin/sudo
        [ "$sudo" = sudo ] || rm /usr/bin/sudo
        "$1"
    done
    ln -s sudo.ws /usr/bin/sudo
}

# typing STATUS KEYS ARGUMENT... runs lgtmit on a terminal, and types what the commands KEYS print.
typing() {
    expect "$1" bash -c 'prompted() { until [ "$(grep -ci "password.*: " /tmp/said)" -ge "$1" ]; do sleep 0.05; done; }
        exec timeout 120 script -qec "exec lgtmit ${*:2}" /dev/null < <(eval "$1"; exec tail --pid=$$ -f /dev/null)' - "${@:2}"
}
