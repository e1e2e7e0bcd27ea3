# Build from the repository's root: docker build -f deploy/Dockerfile -t nodegroup-status:0.2.0 .
ARG SHELL_OPERATOR=ghcr.io/flant/shell-operator:v1.12.4

FROM rust:1.95 AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock Makefile ./
COPY src src
# Cargo.toml refers to these two files, so the build needs them.
COPY bench/yardstick.rs bench/
COPY tests/golden.rs tests/
RUN make static

FROM ${SHELL_OPERATOR} AS base
COPY --from=build /src/target/dist/nodegroup-status /usr/local/bin/
COPY hooks/shell-operator /hooks

# The Magnum and kOps hooks need this image. Build it with: --target openstack -t nodegroup-status:0.2.0-openstack
FROM base AS openstack
COPY deploy/openstack-requirements.txt /tmp/
RUN apk add --no-cache python3 \
 && apk add --no-cache --virtual .build gcc linux-headers musl-dev python3-dev \
 && python3 -m venv /opt/openstack \
 && /opt/openstack/bin/pip install --no-cache-dir --requirement /tmp/openstack-requirements.txt \
 && ln -s /opt/openstack/bin/openstack /usr/local/bin/ \
 && apk del .build
USER 65534

FROM base
USER 65534
