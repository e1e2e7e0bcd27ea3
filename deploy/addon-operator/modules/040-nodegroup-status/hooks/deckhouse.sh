#!/bin/sh
# The entry point for addon-operator. It runs the Deckhouse hook, and also does so after the module's Helm release.
exec "${NODEGROUP_STATUS_BIN:-nodegroup-status}" --hook deckhouse --operator addon "$@"
