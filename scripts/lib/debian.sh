# shellcheck shell=bash
# Builds the parts of a throwaway Debian for scripts/guest: roots, disks, kernels and qemu.
# Each is built once, under target/tools/guest. Delete that folder to take Debian's updates.

# shellcheck disable=SC2154 # from setup.sh
parts=$tools/guest
# Its glibc is newer than that of the machines that build lgtmit.
suite=${DEBIAN_SUITE:-trixie}
packages=(apparmor apparmor-profiles bubblewrap bsdutils ca-certificates curl git iproute2 mount
    procps util-linux wget xz-utils zsh)
services=(adduser apt-utils cron dbus dbus-user-session gpg gpg-agent libpam-systemd login passwd
    python3 sudo systemd systemd-sysv)
# In the order of their dependencies. A kernel may have some built in.
modules=(virtio virtio_ring virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_blk
    virtio_console crc16 crc32c_generic mbcache jbd2 ext4 overlay)

# part NAME BUILDER ARGUMENT...
# Prints the folder of a part. BUILDER fills its first argument, unless it already has for the
# same arguments.
part() {
    local folder
    folder=$parts/$1-$(cksum <<<"${*:2}" | cut -d' ' -f1)
    if [ ! -d "$folder" ]; then
        mkdir -p "$parts"
        (
            flock 9
            [ ! -d "$folder" ] || exit 0
            step "Building $1"
            rm -rf --one-file-system "$folder.new"
            mkdir "$folder.new"
            "$2" "$folder.new" "${@:3}"
            mv "$folder.new" "$folder"
        ) 9>"$folder.lock" >&2
    fi
    echo "$folder"
}

# bootstrap FOLDER SUITE ARCHITECTURE VARIANT OPTION...
bootstrap() {
    need mmdebstrap debian-archive-keyring
    local mirror=${DEBIAN_MIRROR:-http://deb.debian.org/debian} name sources=()
    local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
    for name in $(printf '%s\n' "${2%-backports}" "$2" | uniq); do
        sources+=("deb [signed-by=$keyring] $mirror $name main")
    done
    mmdebstrap --quiet --architectures="$3" --variant="$4" --skip=check/qemu "${@:5}" \
        "${2%-backports}" "$1" "${sources[@]}"
}

build_root() {
    local folder=$1 architecture=$2
    shift 2
    bootstrap "$folder" "$suite" "$architecture" minbase --include="$*" --dpkgopt=force-unsafe-io \
        --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man}'/*/*.*'
    chroot "$folder" useradd --create-home --shell /bin/bash user
    # Nothing but the script under test is to change the system.
    rm -f "$folder"/etc/systemd/system/{timers.target.wants/*,*.wants/{apparmor,e2scrub_reap}.service}
    : >"$folder/etc/apt/sources.list"
    : >"$folder/etc/resolv.conf"
    echo guest >"$folder/etc/hostname"
    echo '127.0.0.1 localhost guest' >"$folder/etc/hosts"
}

# The programs of another architecture cannot run here, so its packages are unpacked, and the
# little that the tests need of their set-up is done in their place.
build_foreign_root() {
    local folder=$1 architecture=$2
    shift 2
    bootstrap "$folder" "$suite" "$architecture" extract --include='?essential' --include="mawk $*"
    cd "$folder" || exit
    { cat usr/share/base-passwd/passwd.master; echo user:x:1000:1000::/home/user:/bin/bash; } >etc/passwd
    { cat usr/share/base-passwd/group.master; echo user:x:1000:; } >etc/group
    install -d -o 1000 -g 1000 home/user
    mkdir -p mnt opt usr/local/bin
    cat usr/share/ca-certificates/mozilla/* >etc/ssl/certs/ca-certificates.crt
    ln -s mawk usr/bin/awk
    ln -s which.debianutils usr/bin/which
}

# root_of ARCHITECTURE [PACKAGE...]
root_of() {
    if [ "$1" = "$(dpkg --print-architecture)" ]; then
        part "root-$suite-$1" build_root "$1" "${packages[@]}" "${services[@]}" "${@:2}"
    else
        part "root-$suite-$1" build_foreign_root "$1" "${packages[@]}" "${@:2}"
    fi
}

build_disk() {
    need e2fsprogs:mkfs.ext4
    PATH=$PATH:/usr/sbin:/sbin mkfs.ext4 -q -d "$2" "$1/ext4" 8G
}

# build_kernel FOLDER SUITE ARCHITECTURE MODULE...
build_kernel() {
    need cpio:cpio xz-utils:xz
    local module file
    bootstrap "$1/packages" "$2" "$3" extract --include="linux-image-$3/$2,busybox-static"
    cd "$1" || exit
    mv packages/boot/vmlinuz-* vmlinuz
    mkdir -p boot/modules
    find packages -type f -path '*/bin/busybox' -exec cp {} boot \;
    for module in "${@:4}"; do
        file=$(find packages -name "$module.ko*")
        [ -n "$file" ] || continue
        xz -dcf "$file" >"boot/modules/$module.ko"
        echo "$module.ko" >>boot/modules/order
    done
    (cd boot && find . | cpio --quiet -o -H newc) >initrd
    rm -rf packages boot
}

# kernel_of SUITE ARCHITECTURE
kernel_of() { part "kernel-$1-$2" build_kernel "$1" "$2" "${modules[@]}"; }

# Unpacked with its own libraries, since installing it can remove another version's qemu-utils.
build_qemu() {
    bootstrap "$1" "$suite" "$(dpkg --print-architecture)" extract --include="${*:2}"
}
