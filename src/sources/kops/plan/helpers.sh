# shellcheck shell=sh disable=SC2154 # The functions before these set the other variables.
# expect_project SERVER... sets $servers to a line "ID STATUS TASK" for each server. One that is missing
# there means something only in a list that has one of these.
expect_project() {
    servers='' marker=''
    # Client 6.0 reads one page, and no --limit means "all" to both it and 10.
    while :; do
        page=$(openstack server list --long --no-name-lookup -f value -c ID -c Status -c 'Task State' ${marker:+--marker "$marker"}) ||
            stop 'Nova does not list the servers'
        last=$(printf '%s\n' "$page" | awk 'END { print $1 }')
        [ -n "$last" ] || break
        [ "$last" != "$marker" ] || stop 'Nova repeats a page of the servers'
        servers=$servers$page$newline marker=$last
    done
    for witness; do
        [ -z "$(server_status "$witness")" ] || return 0
    done
    stop "Nova lists none of the snapshot's servers, so this may be another project"
}

server_status() {
    printf '%s\n' "$servers" | id=$1 awk '$1 == ENVIRON["id"] "" { print $2 }'
}

# expect_server_group ID... serves for a project that has no servers yet.
expect_server_group() {
    groups=$(openstack server group list -f value -c ID) || stop 'Nova does not list the server groups'
    for witness; do
        if printf '%s\n' "$groups" | grep -qxF -e "$witness"; then return 0; fi
    done
    stop "Nova lists none of the snapshot's server groups, so this may be another project"
}

# active_among IDS prints those of the lines IDS that are ACTIVE and not being deleted.
active_among() {
    printf '%s\n' "$servers" "$1" | awk 'NF > 1 && $2 == "ACTIVE" && $3 != "deleting" { active[$1] } NF == 1 && $1 in active'
}

# expect_spare_server ID MINIMUM STAYING, where Nodes are not known.
expect_spare_server() {
    case $(server_status "$1") in
    '' | BUILD | ERROR | SHUTOFF | SUSPENDED | PAUSED | SHELVED*) ;;
    *) expect_minimum "server $1" "$2" "$(active_among "$3")" ;;
    esac
}

# expect_spare_node ID MINIMUM STAYING. A machine that does not work is always spare.
expect_spare_node() {
    if node_is_ready "$1"; then
        expect_minimum "server $1" "$2" "$(ready_among "$(active_among "$3")")"
    elif [ -z "$(node_column "$1" 1)" ]; then
        expect_spare_server "$1" "$2" "$(ready_among "$3")"
    fi
}

# create_server_group MICROVERSION POLICY NAME. Nova would gladly create a second one of that name.
create_server_group() {
    groups=$(openstack server group list -f value -c Name) || stop 'Nova does not list the server groups'
    if printf '%s\n' "$groups" | grep -qxF -e "$3"; then
        nothing_to_do "server group $3 exists already"
    else
        openstack --os-compute-api-version "$1" server group create --policy "$2" "$3"
    fi
}

# delete_server MICROVERSION ID. Only the project's own list can show that a server is gone: a 404 may be Keystone's.
delete_server() {
    if [ -z "$(server_status "$2")" ]; then
        nothing_to_do "server $2 is gone already"
    else
        openstack --os-compute-api-version "$1" server delete "$2"
    fi
}
