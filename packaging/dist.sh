#!/usr/bin/env bash
# Packs a built binary for a release, and writes the krew manifest for that archive.
# Usage: dist.sh BINARY DIRECTORY RELEASE_URL
set -euo pipefail

binary=$(realpath "$1")
root=$(dirname "$(realpath "$0")")/..
version=$("$binary" --version | cut -d ' ' -f 2)
os=$(uname -s | tr '[:upper:]' '[:lower:]')
arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
name=nodegroup-status-$version-$os-$arch

mkdir -p "$2"
cd "$2"
rm -rf "$name"
mkdir -p "$name/completions" "$name/man"
cp "$binary" "$root"/{CHANGELOG.md,LICENSE,README.md} "$name/"
ln -s nodegroup-status "$name/kubectl-nodegroup_status"
"$binary" completions bash >"$name/completions/nodegroup-status.bash"
"$binary" completions zsh >"$name/completions/_nodegroup-status"
"$binary" completions fish >"$name/completions/nodegroup-status.fish"
"$binary" man >"$name/man/nodegroup-status.1"
tar -czf "$name.tar.gz" "$name"

# krew needs its own archive: it rejects one that contains a symlink, and creates the plugin's link itself.
tar -czf "$name-krew.tar.gz" -C "$name" nodegroup-status LICENSE
cat >nodegroup-status.yaml <<MANIFEST
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: nodegroup-status
spec:
  version: v$version
  shortDescription: Says why a node group is unhealthy
  platforms:
    - selector:
        matchLabels: {os: $os, arch: $arch}
      uri: $3/$name-krew.tar.gz
      sha256: $(shasum -a 256 "$name-krew.tar.gz" | cut -d ' ' -f 1)
      bin: nodegroup-status
MANIFEST
ls "$PWD"/*.tar.gz "$PWD/nodegroup-status.yaml"
