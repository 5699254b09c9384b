#!/bin/sh
# Make sure that Redis 7 or later is there, and on request the tools that more tests can use.
#
#   deploy/install_tools.sh [valkey] [validators] [openssl] [chromium] [firefox] [seaweedfs] [solvers] [all]
#
# What the system's package manager does not supply goes under .tools/, where the tests and
# deploy/local_cluster.py look as well as on PATH. Only a missing Redis is an error.
set -eu

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
PATH=$tools/bin:$PATH

has() { command -v "$1" >/dev/null 2>&1; }

has_redis() {
    has redis-server && [ "$(redis-server --version | sed 's/.* v=\([0-9]*\).*/\1/')" -ge 7 ]
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"
    elif [ -t 0 ]; then has sudo && sudo "$@"
    else has sudo && sudo -n "$@"
    fi
}

from_system() { # DEBIAN_PACKAGE OTHER_PACKAGE
    echo "Installing $1 with the system's package manager." >&2
    if has apt-get; then
        as_root apt-get update -qq >&2 || true
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=120 "$1" >/dev/null
    elif has dnf; then as_root dnf install -q -y "$2"
    elif has apk; then as_root apk add -q "$2"
    elif has zypper; then as_root zypper -q -n install "$2"
    elif has pacman; then as_root pacman -S --noconfirm --needed "$2"
    elif has brew; then brew install -q "$2"
    else return 1
    fi
}

link() { # FOLDER PROGRAM
    mkdir -p "$tools/bin" && ln -sf "../$1/bin/$2" "$tools/bin/$2" && hash -r
}

from_conda_forge() { # PACKAGE [PROGRAM, if it has another name]
    for manager in micromamba mamba conda; do
        has $manager || continue
        echo "Installing $1 from conda-forge into .tools/." >&2
        rm -rf "${tools:?}/$1"
        $manager create -q -y -p "$tools/$1" --override-channels -c conda-forge "$1" >/dev/null &&
            link "$1" "${2:-$1}" && return
    done
    return 1
}

from_debian_package() { # PACKAGE PROGRAM. It is only unpacked, since installing it would start a service.
    has apt-get || return 1
    echo "Unpacking $2 from the system's package $1 into .tools/." >&2
    mkdir -p "$tools/$2/bin" && (
        cd "$tools/$2" && apt-get download -qq "$1" &&
            dpkg-deb --fsys-tarfile "$1"_*.deb | tar -x --strip-components=2 "./usr/bin/$2" && rm "$1"_*.deb
    ) && link "$2" "$2"
}

from_pip() { # a package that is named after its program
    echo "Installing $1 with pip into .tools/." >&2
    "${PYTHON:-python3}" -m venv --clear "$tools/$1" &&
        "$tools/$1/bin/pip" install -q --disable-pip-version-check "$1" && link "$1" "$1"
}

skipped() { echo "warning: $1 could not be installed, so the tests that need it are skipped" >&2; }

valkey() {
    has valkey-server || from_conda_forge valkey-server || skipped valkey-server
}

validators() {
    has docker-compose || from_conda_forge docker-compose || skipped docker-compose
    has kubernetes-validate || from_pip kubernetes-validate || skipped kubernetes-validate
    has promtool || from_debian_package promtool promtool 2>/dev/null ||
        from_debian_package prometheus promtool || skipped promtool
    has systemd-analyze || skipped systemd-analyze
}

certificates() {
    has openssl || from_system openssl openssl || from_conda_forge openssl || skipped openssl
}

browser() {
    [ -z "${NONOBATCH_CHROMIUM:-}" ] || return 0
    has chromium || from_system chromium chromium ||
        echo "warning: the report's tests will fail: install chromium, or give its path in NONOBATCH_CHROMIUM" >&2
    # The tests are quicker with this, and do without where the system has no such package.
    if ! has chromium-headless-shell && apt-cache show chromium-headless-shell >/dev/null 2>&1; then
        from_system chromium-headless-shell chromium-headless-shell || true
    fi
}

second_browser() {
    has firefox-esr || has firefox || from_system firefox-esr firefox || skipped firefox-esr
}

object_storage() {
    has weed || from_conda_forge seaweedfs weed ||
        echo "warning: the tests of object storage will fail: install SeaweedFS, or micromamba so that this script can" >&2
}

solvers() {
    has cadical || from_system cadical cadical || skipped cadical
    has minizinc || from_system minizinc minizinc || skipped minizinc
}

has_redis || from_system redis-server redis || true
has_redis || from_conda_forge redis-server || true
if ! has_redis; then
    echo "error: Redis 7 or later is needed; install redis-server, or micromamba so that this script can" >&2
    exit 2
fi

for wanted in "$@"; do
    case $wanted in
        valkey) valkey ;;
        validators) validators ;;
        openssl) certificates ;;
        chromium) browser ;;
        firefox) second_browser ;;
        seaweedfs) object_storage ;;
        solvers) solvers ;;
        all) solvers; valkey; validators; certificates; browser; second_browser; object_storage ;;
        *) echo "usage: $0 [valkey] [validators] [openssl] [chromium] [firefox] [seaweedfs] [solvers] [all]" >&2; exit 2 ;;
    esac
done
