#!/bin/sh
# This hook has bindings only if NODEGROUP_STATUS_SOURCES lists kops.
exec "${NODEGROUP_STATUS_BIN:-nodegroup-status}" --hook kops "$@"
