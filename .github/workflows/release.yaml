name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.names.outputs.version }}
      image: ${{ steps.names.outputs.image }}
    steps:
      - uses: actions/checkout@v4
      - id: names
        # The names in a registry must be in lower case.
        run: |
          version=$(packaging/version.sh "$GITHUB_REF_NAME")
          echo "version=$version" >>"$GITHUB_OUTPUT"
          echo "image=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_OUTPUT"
      - run: rustup default 1.95
      - run: make test

  # Each platform builds its own binary, so that the packaging can run it.
  archives:
    needs: check
    strategy:
      matrix:
        include:
          - {platform: linux-amd64, runner: ubuntu-24.04}
          - {platform: linux-arm64, runner: ubuntu-24.04-arm}
          - {platform: darwin-amd64, runner: macos-15-intel}
          - {platform: darwin-arm64, runner: macos-15}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: make static
      - run: target/dist/nodegroup-status explain testdata/cluster/kubectl.json
      - run: packaging/archives.sh target/dist/nodegroup-status target/package
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/package/*.tar.gz
          if-no-files-found: error

  # The images have the very binaries that the archives have. Nothing is pushed unless every platform has been built.
  images:
    needs: [check, archives]
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    env:
      ARCH: ${{ matrix.arch }}
      IMAGE: ${{ needs.check.outputs.image }}
      VERSION: ${{ needs.check.outputs.version }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: linux-${{ matrix.arch }}
          path: target/package
      - run: tar -xzf target/package/*-krew.tar.gz -C target/package nodegroup-status
      - run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
        env:
          TOKEN: ${{ github.token }}
      - run: |
          for target in exporter hooks openstack; do
            tag=$IMAGE:$VERSION-$target-$ARCH
            docker build --file deploy/Dockerfile --target "$target" --build-context binary=target/package \
              --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --tag "$tag" .
            docker run --rm --entrypoint /usr/local/bin/nodegroup-status "$tag" --version
            docker push "$tag"
          done

  publish:
    needs: [check, images]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      IMAGE: ${{ needs.check.outputs.image }}
      VERSION: ${{ needs.check.outputs.version }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: target/package
          merge-multiple: true
      - run: packaging/release.sh target/package "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME" "$IMAGE"
      - run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
        env:
          TOKEN: ${{ github.token }}
      - name: Join the images of the two architectures
        run: |
          docker buildx imagetools create --tag "$IMAGE:$VERSION" "$IMAGE:$VERSION"-hooks-{amd64,arm64}
          for target in exporter openstack; do
            docker buildx imagetools create --tag "$IMAGE:$VERSION-$target" "$IMAGE:$VERSION-$target"-{amd64,arm64}
          done
      - run: helm push "target/package/nodegroup-status-$VERSION.tgz" "oci://$IMAGE/charts"
      - name: Create the release
        run: |
          flags=(--verify-tag --notes "CHANGELOG.md says what to do when you upgrade. The chart is oci://$IMAGE/charts/nodegroup-status.")
          if [[ $VERSION == *-* ]]; then
            flags+=(--prerelease)
          fi
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" target/package/*
        env:
          GH_TOKEN: ${{ github.token }}
