#!/bin/sh
# addon-operator's entry point: the same hook, which also runs after the module's Helm release.
exec "${NODEGROUP_STATUS_BIN:-nodegroup-status}" --hook deckhouse --operator addon "$@"
