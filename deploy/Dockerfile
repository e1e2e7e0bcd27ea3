# Build from the repository's root. Each image has the binary at the same path, so the chart can run `serve` in any of them.
#   docker build -f deploy/Dockerfile --target exporter .    the binary alone, for mode=observe
#   docker build -f deploy/Dockerfile .                      with shell-operator and the hooks, for mode=write
#   docker build -f deploy/Dockerfile --target openstack .   also with the client that the Magnum and kOps hooks run
# To use a static binary that is already built, add: --build-context binary=ITS_DIRECTORY
ARG SHELL_OPERATOR=ghcr.io/flant/shell-operator:v1.12.4

FROM docker.io/library/rust:1.95 AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock Makefile ./
COPY src src
# Cargo.toml refers to these two files, so the build needs them.
COPY bench/yardstick.rs bench/
COPY tests/golden.rs tests/
RUN make static

FROM scratch AS binary
COPY --from=build /src/target/dist/nodegroup-status /

FROM scratch AS exporter
COPY --from=binary /nodegroup-status /usr/local/bin/
USER 65534:65534
ENTRYPOINT ["/usr/local/bin/nodegroup-status"]
CMD ["serve", "--listen=:9115"]

FROM ${SHELL_OPERATOR} AS base
COPY --from=binary /nodegroup-status /usr/local/bin/
COPY hooks/shell-operator /hooks

FROM base AS openstack
COPY deploy/openstack-requirements.txt /tmp/
RUN apk add --no-cache python3 \
 && apk add --no-cache --virtual .build gcc linux-headers musl-dev python3-dev \
 && python3 -m venv /opt/openstack \
 && /opt/openstack/bin/pip install --no-cache-dir --requirement /tmp/openstack-requirements.txt \
 && ln -s /opt/openstack/bin/openstack /usr/local/bin/ \
 && apk del .build
USER 65534

FROM base AS hooks
USER 65534
