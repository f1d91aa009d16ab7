# shellcheck shell=bash
# What the scripts share: they start in the checkout, and install what they find missing.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cd "$checkout" || exit
target=${CARGO_TARGET_DIR:-$checkout/target}
tools=$checkout/target/tools
oldest_rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)

step() { printf '\n== %s\n' "$*" >&2; }
fail() { echo "${0##*/}: $*" >&2; exit 1; }
has() { command -v "$1" >/dev/null; }

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    else
        has sudo || fail "run this as root: $*"
        sudo "$@"
    fi
}

# need PACKAGE[:PROGRAM]...
# Installs Debian packages. One that names a program is left alone if that is on PATH.
need() {
    local entry missing=()
    for entry; do
        if [[ $entry == *:* ]] && PATH=$PATH:/usr/sbin:/sbin has "${entry#*:}"; then continue; fi
        [ "$(dpkg-query -Wf '${db:Status-Status}' "${entry%:*}" 2>/dev/null)" = installed ] ||
            missing+=("${entry%:*}")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    has apt-get || fail "install these with your package manager (Debian's names): ${missing[*]}"
    step "Installing ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    as_root "${apt[@]}" update >&2 || echo "Some package lists could not be updated." >&2
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# from_conda NAME SPEC...
# Installs conda-forge's packages under target/tools, and puts them first on PATH.
from_conda() {
    local prefix=$tools/$1
    shift
    if [ "$(cat "$prefix/.specs" 2>/dev/null)" != "$*" ]; then
        step "Installing $*"
        rm -rf "$prefix"
        micromamba create -qy -p "$prefix" --override-channels -c conda-forge "$@" >&2
        echo "$*" >"$prefix/.specs"
    fi
    PATH=$prefix/bin:$PATH
}

rust_is_recent() {
    local version
    version=$(rustc --version 2>/dev/null | cut -d' ' -f2)
    [ -n "$version" ] && has cargo && printf '%s\n' "$oldest_rust" "$version" | sort -CV
}

install_rustup() {
    step "Installing rustup under ${CARGO_HOME:-$HOME/.cargo}"
    need curl:curl ca-certificates
    local url sum
    url=https://static.rust-lang.org/rustup/dist/$(uname -m)-unknown-linux-gnu/rustup-init
    mkdir -p "$tools"
    curl --proto =https -fsSL -o "$tools/rustup-init" "$url"
    sum=$(curl --proto =https -fsSL "$url.sha256")
    echo "${sum%% *}  $tools/rustup-init" | sha256sum --check --quiet
    chmod +x "$tools/rustup-init"
    "$tools/rustup-init" -qy --no-modify-path --default-toolchain none >&2
}

# use_oldest_rust [TARGET...]
# Switches this script, and nothing else, to the oldest Rust that lgtmit supports.
use_oldest_rust() {
    if has micromamba; then
        from_conda "rust-$#-targets" "rust=$oldest_rust" "${@/#/rust-std-}"
    else
        has rustup || [ "$(uname)" = Linux ] || fail "install Rust first: https://rustup.rs"
        has rustup || install_rustup
        rustup toolchain install "$oldest_rust" --no-self-update --profile minimal \
            --component clippy,rustfmt "${@/#/--target=}" >&2
        PATH=$(dirname "$(rustup which --toolchain "$oldest_rust" cargo)"):$PATH
    fi
}

# Switches to a Rust that builds for the other systems. Only ring needs a C compiler.
use_cross_rust() {
    other_targets=(aarch64-apple-darwin x86_64-pc-windows-msvc aarch64-unknown-linux-gnu)
    need gcc-aarch64-linux-gnu:aarch64-linux-gnu-gcc
    [ "$(uname -m)" = aarch64 ] || need libc6-dev-arm64-cross
    use_oldest_rust "${other_targets[@]}"
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
}

need_rust() {
    PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    need gcc:cc
    if has apt-get; then need libc6-dev; fi
    rust_is_recent || use_oldest_rust
}

build_release() {
    need_rust
    step "Building"
    cargo build --release --locked
    # shellcheck disable=SC2034 # for the caller
    binary=$target/release/lgtmit
}

# Makes $scratch, a folder that goes when the script ends.
make_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}
