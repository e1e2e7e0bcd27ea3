#!/bin/sh
# This hook has bindings only if NODEGROUP_STATUS_SOURCES lists magnum.
exec "${NODEGROUP_STATUS_BIN:-nodegroup-status}" --hook magnum "$@"
