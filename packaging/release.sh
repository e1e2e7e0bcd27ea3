#!/usr/bin/env bash
# Adds the krew manifest, the chart and the checksums to a folder that has the archives of one or more platforms.
# Usage: release.sh DIRECTORY RELEASE_URL IMAGE_REPOSITORY
set -euo pipefail

root=$(dirname "$(realpath "$0")")/..
version=$("$root/packaging/version.sh")
url=$2 image=$3
cd "$1"

archives=(nodegroup-status-"$version"-*-krew.tar.gz)
if [[ ! -f ${archives[0]} ]]; then
    echo "$0: $1 has no archive of the version $version" >&2
    exit 1
fi
cat >nodegroup-status.yaml <<MANIFEST
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: nodegroup-status
spec:
  version: v$version
  homepage: ${url%/releases*}
  shortDescription: Says why a node group is unhealthy
  platforms:
MANIFEST
for archive in "${archives[@]}"; do
    IFS=- read -r os arch _ <<<"${archive#nodegroup-status-"$version"-}"
    cat >>nodegroup-status.yaml <<PLATFORM
    - selector:
        matchLabels: {os: $os, arch: $arch}
      uri: $url/$archive
      sha256: "$(shasum -a 256 "$archive" | cut -d ' ' -f 1)"
      bin: nodegroup-status
PLATFORM
done

# The packaged chart uses the published images, so that it installs without any value.
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp -R "$root/deploy/chart" "$work/"
sed "s|^  repository: .*|  repository: $image|" "$root/deploy/chart/values.yaml" >"$work/chart/values.yaml"
echo "annotations: {nodegroup-status/published-image: \"$image\"}" >>"$work/chart/Chart.yaml"
helm package "$work/chart"

shasum -a 256 nodegroup-status-"$version"[-.]*gz nodegroup-status.yaml >SHA256SUMS
cat SHA256SUMS
