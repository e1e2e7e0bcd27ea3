#!/usr/bin/env bash
# Packs the binary of this machine's platform for a release: one archive for people, and one for krew.
# Usage: archives.sh BINARY DIRECTORY
set -euo pipefail

binary=$(realpath "$1")
root=$(dirname "$(realpath "$0")")/..
version=$("$binary" --version | cut -d ' ' -f 2)
os=$(uname -s | tr '[:upper:]' '[:lower:]')
arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
name=nodegroup-status-$version-$os-$arch

# Without this, the tar of macOS adds a file of metadata for each file.
export COPYFILE_DISABLE=1

mkdir -p "$2"
cd "$2"
rm -rf "$name"
mkdir -p "$name/completions" "$name/man"
cp "$binary" "$name/nodegroup-status"
cp -R "$root"/{CHANGELOG.md,LICENSE,README.md,docs} "$name/"
ln -s nodegroup-status "$name/kubectl-nodegroup_status"
"$binary" completions bash >"$name/completions/nodegroup-status.bash"
"$binary" completions zsh >"$name/completions/_nodegroup-status"
"$binary" completions fish >"$name/completions/nodegroup-status.fish"
"$binary" man >"$name/man/nodegroup-status.1"
tar -czf "$name.tar.gz" "$name"

# krew needs its own archive: it rejects one that contains a symlink, and creates the plugin's link itself.
tar -czf "$name-krew.tar.gz" -C "$name" nodegroup-status LICENSE
rm -r "$name"
ls "$PWD/$name"*.tar.gz
