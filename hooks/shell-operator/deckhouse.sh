#!/bin/sh
# This hook has bindings only if NODEGROUP_STATUS_SOURCES lists deckhouse, as it does by default.
exec "${NODEGROUP_STATUS_BIN:-nodegroup-status}" --hook deckhouse "$@"
