# shellcheck shell=sh disable=SC2154 # Earlier parts of the script set the other variables.
# expect_size CLUSTER GROUP COUNT. A resize sets an absolute count, so a count that is based on a stale size could
# remove minions that nobody named.
expect_size() {
    count=$(openstack coe nodegroup show -f value -c node_count "$1" "$2") ||
        stop "openstack cannot show node group $2, so this may be another project; check your OpenStack login"
    [ "$count" = "$3" ] || stop "node group $2 has a node_count of $count, not $3"
}

# expect_no_update CLUSTER GROUP
expect_no_update() {
    status=$(openstack coe nodegroup show -f value -c status "$1" "$2") || stop "openstack cannot show node group $2"
    case $status in
    *_IN_PROGRESS) stop "node group $2 is $status now, so Magnum may be replacing its machines" ;;
    esac
}

# workers_labelled KEY VALUE prints a line "UID NAME" for each worker that has this label.
workers_labelled() {
    printf '%s\n' "$nodes" | label="\"$1\":\"$2\"" awk -F '|' '$8 == "" && index($14, ENVIRON["label"]) { print $2, $1 }'
}

node_is_gone() {
    try_to_list_nodes && ! has_any_node "$1"
}

# expect_no_failed_check GROUP_STACK. Heat allows 5 levels of nested stacks.
expect_no_failed_check() {
    resources=$(openstack stack resource list -n 5 -f value -c resource_name -c resource_status -c stack_name "$1") ||
        stop "openstack cannot list the resources of stack $1, so it is unclear what Heat would replace"
    failed=$(printf '%s\n' "$resources" | awk '$2 == "CHECK_FAILED" { print $3, $1; exit }')
    [ -z "$failed" ] ||
        stop "Heat would replace a resource that is CHECK_FAILED now; to keep the resource, run: openstack stack resource mark unhealthy --reset $failed"
}

# find_minions_stack GROUP_STACK sets $minions_stack. It is used if the snapshot does not have that stack's id.
find_minions_stack() {
    minions_stack=$(openstack stack resource show -f value -c physical_resource_id "$1" kube_minions) ||
        stop "openstack cannot show the resource kube_minions of stack $1"
}

# try_to_list_minions sets $minions to a line "INDEX STATUS STACK" for each minion, lowest index first.
try_to_list_minions() {
    minions=$(openstack stack resource list -f value -c resource_name -c physical_resource_id -c resource_status "$minions_stack") ||
        return 1
    minions=$(printf '%s\n' "$minions" | awk '$1 ~ /^[0-9]+$/ && $NF != "DELETE_COMPLETE" { print $1, $NF, (NF > 2 ? $2 : "") }' | sort -n)
}

list_minions() {
    try_to_list_minions || stop "openstack cannot list the minions of stack $minions_stack"
}

# minion_members prints a line "STACK NAME" for each minion that is not being deleted. For a minion that has no stack
# yet, it prints the name twice.
minion_members() {
    printf '%s\n' "$minions" | awk 'NF && $2 !~ /^DELETE_/ { print (NF > 2 ? $3 : "minion-" $1), "minion-" $1 }'
}

minion_column() {
    printf '%s\n' "$minions" | awk -v minion="$1" -v column="$2" '$1 == minion { print $column }'
}

minion_is_gone() {
    try_to_list_minions || return 1
    [ "$(minion_column "$1" 2)" != DELETE_FAILED ] || stop "Heat has failed to delete minion $1"
    [ -z "$(minion_column "$1" 2)" ]
}

# expect_minion INDEX STACK. A minion that Heat has replaced keeps its index, but has another stack.
expect_minion() {
    [ -n "$(minion_column "$1" 2)" ] || stop "minion $1 is no longer in the group"
    [ -z "$2" ] || [ "$(minion_column "$1" 3)" = "$2" ] || stop "minion $1 has been replaced since the snapshot"
}

# find_server INDEX sets $server to the minion's value in the stack output refs_map.
find_server() {
    refs_map=$(openstack stack show -f json -c outputs "$minions_stack") ||
        stop "openstack cannot show stack $minions_stack"
    server=$(printf '%s\n' "$refs_map" | awk -v key="\"$1\":" '
        $1 == "{" { value = ""; is_refs_map = 0 }
        $1 == "\"output_key\":" { is_refs_map = ($2 ~ /^"refs_map"/) }
        $1 == key { value = $2; gsub(/[",]/, "", value) }
        is_refs_map && value != "" { print value; exit }')
}

# expect_reference INDEX UUID. If a resize names a UUID that is not in refs_map, Heat deletes the highest minion
# instead.
expect_reference() {
    find_server "$1"
    [ "$server" = "$2" ] || stop "Heat's refs_map does not map minion $1 to server $2, so Heat could delete another minion"
}

# expect_not_running INDEX STATUS SERVER WITNESS... STATUS and SERVER are the values in the snapshot.
expect_not_running() {
    index=$1 known_server=$3
    status=$(minion_column "$index" 2)
    case $status in
    "$2" | INIT_* | CREATE_IN_PROGRESS | CREATE_FAILED) ;;
    *) stop "minion $index is $status now, so it may be running" ;;
    esac
    shift 3
    find_server "$index"
    case $server in
    ????????-????-????-????-????????????) ;;
    "$index" | kube-minion | kube-minion-bfv) server= ;;
    *)
        [ -n "$known_server" ] || [ -z "$(minion_column "$index" 3)" ] ||
            stop "Heat does not report whether minion $index has a server"
        server=
        ;;
    esac
    [ -n "$server$known_server" ] || return 0
    expect_cluster "$@"
    expect_no_node "minion $index" "$server" "$known_server"
}
