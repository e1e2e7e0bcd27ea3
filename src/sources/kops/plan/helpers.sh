# shellcheck shell=sh disable=SC2154 # Earlier parts of the script, and its steps, set the other variables.
# try_to_list_servers sets $servers to a line "ID STATUS TASK METADATA" for each server.
try_to_list_servers() {
    servers='' marker=''
    # Client 6.0 reads only one page, and no value of --limit means "all" in both 6.0 and 10. So we page with --marker.
    while :; do
        page=$(openstack server list --long --no-name-lookup -f value -c ID -c Status -c 'Task State' -c Properties ${marker:+--marker "$marker"}) ||
            return 1
        last=$(printf '%s\n' "$page" | awk 'END { print $1 }')
        [ -n "$last" ] || break
        [ "$last" != "$marker" ] || stop 'Nova returned the same page of servers twice'
        servers=$servers$page$newline marker=$last
    done
}

list_servers() {
    try_to_list_servers || stop 'openstack cannot list the servers'
}

# expect_project SERVER... stops unless the project has one of these servers. Without this check, a server could seem to
# be gone only because openstack reaches another project.
expect_project() {
    list_servers
    for witness; do
        [ -z "$(server_status "$witness")" ] || return 0
    done
    stop "Nova lists none of the snapshot's servers, so this may be another project; check your OpenStack login"
}

# expect_server_group ID... replaces expect_project if the project has no servers yet.
expect_server_group() {
    list_servers
    groups=$(openstack server group list -f value -c ID) || stop 'openstack cannot list the server groups'
    for witness; do
        if printf '%s\n' "$groups" | grep -qxF -e "$witness"; then return 0; fi
    done
    stop "Nova lists none of the snapshot's server groups, so this may be another project; check your OpenStack login"
}

server_status() {
    printf '%s\n' "$servers" | id=$1 awk '$1 == ENVIRON["id"] "" { print $2 }'
}

expect_server() {
    [ -n "$(server_status "$1")" ] || stop "server $1 no longer exists"
}

server_may_run() {
    case $(server_status "$1") in
    SHUTOFF | SUSPENDED | PAUSED | SHELVED*) return 1 ;;
    esac
}

# Only the project's server list can show that a server is gone, because a 404 may come from Keystone and not from Nova.
server_is_gone() {
    try_to_list_servers && [ -z "$(server_status "$1")" ]
}

# servers_of_group CLUSTER GROUP prints a line "ID ID" for each server whose metadata names the group. Very old servers
# have no KopsInstanceGroup key, so a server without that key also counts if it is in $members.
servers_of_group() {
    printf '%s\n' "$members" '|' "$servers" | cluster=$1 group=$2 awk '
        $0 == "|" { is_server = 1; next }
        !is_server { known[$1]; next }
        !NF || $3 == "deleting" { next }
        {
            metadata = $0 ","
            gsub(/[\047" ]/, "", metadata); gsub(/[{}]/, ",", metadata)
            is_tagged = index(metadata, ",k8s:" ENVIRON["cluster"] ",") && index(metadata, ",KopsInstanceGroup:" ENVIRON["group"] ",")
            if (is_tagged || ($1 in known && metadata !~ /,KopsInstanceGroup:/)) print $1, $1
        }'
}

# active_among IDS prints each ID whose server is ACTIVE and is not being deleted. IDS has one ID on each line.
active_among() {
    printf '%s\n' "$servers" "$1" | awk 'NF > 1 && $2 == "ACTIVE" && $3 != "deleting" { active[$1] } NF == 1 && $1 in active'
}

# expect_spare_server ID MINIMUM STAYING checks the minimum by Nova's status, for a server whose Node is not known.
expect_spare_server() {
    case $(server_status "$1") in
    BUILD | ERROR | SHUTOFF | SUSPENDED | PAUSED | SHELVED*) ;;
    *) expect_minimum "server $1" "$2" "$(active_among "$3")" ;;
    esac
}

# expect_spare_node ID MINIMUM STAYING checks the minimum. A machine that is not working can always be removed.
expect_spare_node() {
    if [ -z "$(node_column "$1" 1)" ]; then
        expect_spare_server "$1" "$2" "$(working_among "$3")"
    elif node_stays "$1" && server_may_run "$1"; then
        expect_minimum "server $1" "$2" "$(working_among "$(active_among "$3")")"
    fi
}

# create_server_group MICROVERSION POLICY NAME. Nova allows duplicate names, so this checks for the name first.
create_server_group() {
    groups=$(openstack server group list -f value -c Name) || stop 'openstack cannot list the server groups'
    if printf '%s\n' "$groups" | grep -qxF -e "$3"; then
        nothing_to_do "server group $3 exists already"
    else
        openstack --os-compute-api-version "$1" server group create --policy "$2" "$3"
    fi
}
