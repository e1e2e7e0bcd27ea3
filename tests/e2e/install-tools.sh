#!/usr/bin/env bash
# Installs what is missing of the real programs that the tests run against, on Debian or Ubuntu.
# Usage: install-tools.sh DIRECTORY. Needs go and micromamba; the first run takes about ten minutes.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
mkdir -p "$1/bin"
tools=$(realpath "$1")

apt_get() {
    local as_root=()
    [[ $EUID == 0 ]] || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes "$@"
}

need() {
    command -v "$1" >/dev/null || {
        echo "$0: install $1 first" >&2
        exit 1
    }
}

packages=(curl jq mypy openssh-client openssl procps python3 python3-heatclient python3-magnumclient python3-openstackclient python3-venv shellcheck time)
if [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "${packages[@]}" 2>&1 | sort -u) != installed ]]; then
    apt_get update
    apt_get install --no-install-recommends "${packages[@]}"
fi

# Unpacked and not installed, because the package would start a Prometheus server.
if [[ ! -x $tools/bin/prometheus ]]; then
    apt_get update
    unpacked=$(mktemp -d)
    (cd "$unpacked" && apt-get download prometheus && dpkg --extract prometheus*.deb .)
    mv "$unpacked"/usr/bin/{promtool,prometheus} "$tools/bin/"
    rm -r "$unpacked"
fi

if [[ ! -x $tools/bin/kubectl ]]; then
    need micromamba
    micromamba create --yes --quiet --prefix "$tools/conda" --channel conda-forge \
        etcd 'kubernetes-server=1.34' 'kubernetes-client=1.34'
    ln -sf "$tools"/conda/bin/{etcd,kube-apiserver,kubectl} "$tools/bin/"
fi

[[ -x $tools/bin/kube-scheduler ]] || ln -sf "$tools"/conda/bin/{kube-controller-manager,kube-scheduler} "$tools/bin/"

if [[ ! -x $tools/bin/cargo-deny ]]; then
    need micromamba
    micromamba create --yes --quiet --prefix "$tools/linters" --channel conda-forge actionlint cargo-deny ruff
    ln -sf "$tools"/linters/bin/{actionlint,ruff,cargo-deny} "$tools/bin/"
fi

if [[ ! -x $tools/bin/helm ]]; then
    need micromamba
    micromamba create --yes --quiet --prefix "$tools/helm" --channel conda-forge 'kubernetes-helm=3'
    ln -sf "$tools/helm/bin/helm" "$tools/bin/"
fi

# The other ends of the supported ranges. Debian's openstack is the oldest, and the kubectl above the newest.
if [[ ! -x $tools/bin/kubectl-oldest ]]; then
    need micromamba
    micromamba create --yes --quiet --prefix "$tools/oldest" --channel conda-forge 'kubernetes-client=1.24'
    ln -sf "$tools/oldest/bin/kubectl" "$tools/bin/kubectl-oldest"
fi

if [[ ! -x $tools/bin/openstack-newest ]]; then
    python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet --requirement "$here/../../deploy/openstack-requirements.txt"
    ln -sf "$tools/python/bin/openstack" "$tools/bin/openstack-newest"
fi

sources=$(cat "$here"/tools/{operators,vsphere}/go.mod "$here"/tools/*/*/main.go | sha256sum)
if [[ ! -f $tools/go-sources || $(<"$tools/go-sources") != "$sources" ]]; then
    need go
    GOBIN=$tools/bin go -C "$here/tools/operators" install tool
    GOBIN=$tools/bin go -C "$here/tools/vsphere" install ./...
    echo "$sources" >"$tools/go-sources"
fi

# kwok needs newer Kubernetes libraries than the operators, so the two builds share only Go's standard library.
# The rest is compiled without optimisation or debug information, which makes the build shorter.
sources=$(sha256sum <"$here/tools/kwok/go.mod")
if [[ ! -x $tools/bin/kwok || ! -f $tools/kwok-sources || $(<"$tools/kwok-sources") != "$sources" ]]; then
    need go
    GOBIN=$tools/bin GOGC=400 go -C "$here/tools/kwok" install \
        -gcflags='all=-N -l -dwarf=false' -gcflags=std= -ldflags='-s -w' tool
    echo "$sources" >"$tools/kwok-sources"
fi
