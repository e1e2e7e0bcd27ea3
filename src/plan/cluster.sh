# shellcheck shell=sh disable=SC2154 # Earlier parts of the script, and its steps, set the other variables.
# try_to_list_nodes sets $nodes to one line for each Node. The columns are separated by "|":
# 1 name, 2 uid, 3 server UUID, 4 instance-id, 5 Ready, 6 leaving, 7 scale-down-disabled, 8 control plane,
# 9 addresses, 10 and 11 the kubelet's system UUID in both of the byte orders that firmware uses,
# 12 cordoned, 13 the vSphere autoscaler's group, 14 labels.
try_to_list_nodes() {
    nodes=$(kubectl get nodes -o jsonpath='{range .items[*]}{.metadata.name}|{.metadata.uid}|{.spec.providerID}|{.metadata.annotations.cluster\.autoscaler\.nodegroup/instance-id}|{.status.conditions[?(@.type=="Ready")].status}|{.metadata.deletionTimestamp}|{.metadata.annotations.cluster-autoscaler\.kubernetes\.io/scale-down-disabled}|{.metadata.labels}|{.status.addresses[*].address}|{.status.nodeInfo.systemUUID}|{.spec.taints[*].key}|{.spec.unschedulable}|{.metadata.annotations.cluster\.autoscaler\.nodegroup/name}{"\n"}{end}') ||
        return 1
    nodes=$(printf '%s\n' "$nodes" | awk -F '|' -v OFS='|' 'NF {
        sub(/.*\//, "", $3); $3 = tolower($3); $4 = tolower($4)
        if ($11 ~ /ToBeDeletedByClusterAutoscaler/) $6 = "tainted"
        $14 = $8
        $8 = ($8 ~ /"node-role\.kubernetes\.io\/(master|control-plane)"/) ? "yes" : ""
        $10 = tolower($10); $11 = ""
        count = length($10) == 36 ? split("7 5 3 1 0 12 10 0 17 15", from, " ") : 0
        for (i = 1; i <= count; i++) $11 = $11 (from[i] ? substr($10, from[i], 2) : "-")
        $11 = $11 substr($10, 19)
        print
    }')
}

list_nodes() {
    try_to_list_nodes || stop 'kubectl cannot list the Nodes'
}

# nodes_of ID prints the line of each Node whose name, uid or server is ID.
nodes_of() {
    printf '%s\n' "$nodes" | id=$1 awk -F '|' '
        BEGIN { id = ENVIRON["id"] ""; uuid = tolower(id) }
        id != "" && ($1 == id || $2 == id || $3 == uuid || $4 == uuid || $10 == uuid || $11 == uuid)'
}

# node_column ID COLUMN
node_column() {
    nodes_of "$1" | cut -d '|' -f "$2"
}

node_is_ready() {
    node_column "$1" 5 | grep -qx True
}

# node_of_machine ID... prints the name of the Node whose name or UUID is one of the IDs.
# It also matches NAME.domain, because a kubelet may register under its full host name.
node_of_machine() {
    for id; do
        node_column "$id" 1
        [ -z "$id" ] || printf '%s\n' "$nodes" | prefix=$id. awk -F '|' 'index($1, ENVIRON["prefix"]) == 1 { print $1 }'
    done | sed -n 1p
}

has_any_node() {
    for witness; do
        [ -z "$(node_column "$witness" 1)" ] || return 0
    done
    return 1
}

# expect_cluster ID... stops unless the cluster has one of these Nodes. Without this check, a Node could seem to be gone
# only because kubectl reaches another cluster.
expect_cluster() {
    list_nodes
    has_any_node "$@" ||
        stop "kubectl shows none of the snapshot's Nodes, so this may be another cluster; check kubectl's context"
}

# expect_node NAME UID
expect_node() {
    uid=$(node_column "$1" 2)
    [ -n "$uid" ] || stop "Node $1 no longer exists"
    [ -z "$2" ] || [ "$uid" = "$2" ] || stop "Node $1 has been replaced since the snapshot: its uid is $uid, not $2"
}

# expect_no_node MACHINE ID...
expect_no_node() {
    machine=$1
    shift
    found=$(node_of_machine "$@")
    [ -z "$found" ] || stop "$machine has a Node now ($found), so it is running"
}

# expect_worker ID
expect_worker() {
    if node_column "$1" 8 | grep -qx yes; then
        stop "Node $(node_column "$1" 1) is a control plane node"
    fi
}

# expect_majority_without NODE. NODE counts towards the total, because etcd still counts a member whose machine has been
# deleted.
expect_majority_without() {
    printf '%s\n' "$nodes" | node=$1 awk -F '|' '
        $8 == "yes" && $1 != ENVIRON["node"] { others++; if ($5 == "True" && $6 == "") ready++ }
        END { exit !(ready * 2 > others + 1) }' ||
        stop "without $1, no majority of the control plane nodes would be Ready, and etcd would lose its quorum"
}

# node_stays ID succeeds if the Node is Ready, and nothing else has begun to remove it.
node_stays() {
    node_column "$1" 5,6 | grep -qx 'True|'
}

# working_among IDS prints each ID whose Node is Ready, is not cordoned and is not being removed.
# IDS has one ID on each line.
working_among() {
    printf '%s\n' "$nodes" "$1" | awk -F '|' '
        NF > 1 && $5 == "True" && $6 == "" && $12 != "true" { working[$1]; working[$3] }
        NF == 1 && ($0 in working || tolower($0) in working)'
}

# expect_minimum MACHINE MINIMUM WORKING. WORKING has one line for each working machine that the plan keeps.
expect_minimum() {
    working=$(printf '%s\n' "$3" | awk 'NF { count++ } END { print count + 0 }')
    [ "$working" -ge "$2" ] ||
        stop "without $1 the group would have $working working machines, but the plan requires $2"
}

# expect_members LIVE stops if the current members (LIVE) differ from the snapshot's ($members). Both have a line
# "ID NAME" for each member. If the snapshot has no uid for a member, its name is used as the ID.
expect_members() {
    change=$(printf '%s\n' "$removed_members" '|' "$members" '|' "$1" | awk '
        $0 == "|" { part++; next }
        !NF { next }
        part == 0 { removed[$1]; next }
        $1 in removed || $2 in removed { next }
        part == 1 { expected[$1] = $2; names[$2]; next }
        $1 in expected { delete expected[$1]; next }
        $2 in expected { delete expected[$2]; next }
        { print $2 ($2 in names ? " has been replaced" : " has joined it") }
        END { for (id in expected) print expected[id] " has left it" }' | sed -n 1p)
    [ -z "$change" ] || stop "the group has changed since the snapshot: $change"
}
removed_members=
