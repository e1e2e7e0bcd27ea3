# shellcheck shell=sh disable=SC2154,SC2034 # This file shares variables with earlier parts of the script.
skips_drain() {
    [ "${SKIP_DRAIN:-}" = 1 ]
}

# expect_cluster_to_drain SERVER... replaces expect_cluster if the snapshot has none of the group's Nodes.
expect_cluster_to_drain() {
    if try_to_list_nodes && has_any_node "$@"; then return 0; fi
    nodes=
    skips_drain ||
        stop "kubectl shows no Node of the group's servers, so the script cannot drain them; check kubectl's context, or set SKIP_DRAIN=1"
}

# ready_node_of ID prints the name of the machine's Ready Node. A host that was renamed may also have an old Node.
ready_node_of() {
    node_column "$1" 1,5 | sed -n 's/|True$//p' | sed -n 1p
}

# The Nodes that this script has cordoned, and whose machines it has not yet deleted.
cordoned_nodes=
drained_nodes=
report_cordoned_nodes() {
    for node in $cordoned_nodes; do
        printf 'Node %s is left cordoned. Uncordon it if it should run pods again.\n' "$node" >&2
    done
}
trap report_cordoned_nodes EXIT

# drain ID
drain() {
    if skips_drain; then return 0; fi
    node=$(ready_node_of "$1")
    [ "$(node_column "$node" 12)" = true ] || cordoned_nodes="$cordoned_nodes $node"
    kubectl drain "$node" --ignore-daemonsets --delete-emptydir-data --timeout="${wait_seconds}s" ||
        stop "Node $node could not be drained, so its machine was not deleted"
    drained_nodes="$drained_nodes $node"
}

has_no_volumes() {
    volumes=$(kubectl get node "$1" -o 'jsonpath={.status.volumesAttached[*].name}') && [ -z "$volumes" ]
}

# await_volumes ID
await_volumes() {
    node=$(ready_node_of "$1")
    await has_no_volumes "$node" ||
        stop "Node $node still has volumes attached after $wait_seconds seconds, so its machine was not deleted: $volumes"
}

# expect_drained ID. A dead Node may have become Ready while other Nodes were being drained, or somebody may have
# uncordoned a drained Node.
expect_drained() {
    node=$(ready_node_of "$1")
    [ -n "$node" ] || return 0
    case "$(node_column "$node" 12) $drained_nodes " in
    true*" $node "*) ;;
    *) skips_drain || stop "Node $node has become Ready again or has been uncordoned, so it may be running pods" ;;
    esac
    has_no_volumes "$node" || stop "Node $node has volumes attached, so its machine was not deleted: $volumes"
}

# confirm_gone MACHINE MEMBER_ID COMMAND... COMMAND succeeds once the machine is gone.
confirm_gone() {
    cordoned_nodes='' deleted_machine=$1
    removed_members="$removed_members$newline$2"
    shift 2
    await "$@" || stop "the deletion of $deleted_machine was accepted, but has not finished in $wait_seconds seconds"
}

# delete_node NAME UID. The uid is compared so that a new Node with the same name is not deleted.
delete_node() {
    list_nodes
    if [ -z "$2" ] || [ "$(node_column "$1" 2)" = "$2" ]; then
        kubectl delete node "$1" --ignore-not-found --wait=false
    fi
}

# delete_nodes_of SERVER deletes the server's Nodes. It is used if the snapshot has no Node for the server.
delete_nodes_of() {
    for node_uid in $(node_column "$1" 2); do
        delete_node "$(node_column "$node_uid" 1)" "$node_uid"
    done
}
