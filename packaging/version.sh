#!/usr/bin/env bash
# Prints the version to release. It fails if a chart, or the tag if one is given, has another version than Cargo.toml.
# Usage: version.sh [TAG]
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
if [[ ${1:-v$version} != "v$version" ]]; then
    echo "$0: the tag is $1, but Cargo.toml has the version $version" >&2
    exit 1
fi
if grep -E '^(appVersion|version):' deploy/chart/Chart.yaml deploy/addon-operator/modules/*/Chart.yaml | grep -v ": $version\$" >&2; then
    echo "$0: the lines above do not have Cargo.toml's version, $version" >&2
    exit 1
fi
echo "$version"
