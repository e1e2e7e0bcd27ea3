# shellcheck shell=sh
# delete_server MICROVERSION ID. A server that is gone already counts as deleted.
delete_server() {
    if ! answer=$(openstack --os-compute-api-version "$1" server delete "$2" 2>&1); then
        case $answer in
        *'No server with a name or ID'* | *'No Server found'* | *'could not be found'*) ;;
        *)
            printf '%s\n' "$answer" >&2
            exit 1
            ;;
        esac
    fi
}
