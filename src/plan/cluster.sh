# shellcheck shell=sh
# Sets $nodes to a line for each Node, with these columns between bars:
# 1 name, 2 uid, 3 server UUID, 4 instance-id, 5 Ready, 6 terminating, 7 scale-down-disabled, 8 control plane,
# 9 addresses, 10 and 11 the kubelet's system UUID in both of the byte orders that firmware uses.
list_nodes() {
    nodes=$(kubectl get nodes -o jsonpath='{range .items[*]}{.metadata.name}|{.metadata.uid}|{.spec.providerID}|{.metadata.annotations.cluster\.autoscaler\.nodegroup/instance-id}|{.status.conditions[?(@.type=="Ready")].status}|{.metadata.deletionTimestamp}|{.metadata.annotations.cluster-autoscaler\.kubernetes\.io/scale-down-disabled}|{.metadata.labels}|{.status.addresses[*].address}|{.status.nodeInfo.systemUUID}{"\n"}{end}') ||
        stop 'kubectl cannot list the Nodes'
    nodes=$(printf '%s\n' "$nodes" | awk -F '|' -v OFS='|' 'NF {
        sub(/.*\//, "", $3); $3 = tolower($3); $4 = tolower($4)
        $8 = ($8 ~ /"node-role\.kubernetes\.io\/(master|control-plane)"/) ? "yes" : ""
        $10 = tolower($10); $11 = ""
        count = length($10) == 36 ? split("7 5 3 1 0 12 10 0 17 15", from, " ") : 0
        for (i = 1; i <= count; i++) $11 = $11 (from[i] ? substr($10, from[i], 2) : "-")
        $11 = $11 substr($10, 19)
        print
    }')
}

# node_column ID COLUMN prints that column of each Node whose name, uid or server is ID.
node_column() {
    printf '%s\n' "$nodes" | id=$1 awk -F '|' -v column="$2" '
        BEGIN { id = ENVIRON["id"] ""; uuid = tolower(id) }
        id != "" && ($1 == id || $2 == id || $3 == uuid || $4 == uuid || $10 == uuid || $11 == uuid) { print $column }'
}

node_is_ready() {
    node_column "$1" 5 | grep -qx True
}

# expect_cluster ID... A Node that is missing means something only in a list that has one of these.
expect_cluster() {
    list_nodes
    for witness; do
        [ -z "$(node_column "$witness" 1)" ] || return 0
    done
    stop "kubectl shows none of the snapshot's Nodes, so this may be another cluster; check the context"
}

# expect_node NAME UID
expect_node() {
    uid=$(node_column "$1" 2)
    [ -n "$uid" ] || stop "Node $1 is gone"
    [ -z "$2" ] || [ "$uid" = "$2" ] || stop "Node $1 has the uid $uid, not $2: it is another Node"
}

# expect_no_node MACHINE ID...
expect_no_node() {
    machine=$1
    shift
    for id; do
        found=$(node_column "$id" 1)
        # A kubelet may register under its full host name.
        [ -n "$found" ] || found=$(printf '%s\n' "$nodes" | id=$id. awk -F '|' 'index($1, ENVIRON["id"]) == 1 { print $1 }')
        [ -z "$found" ] || stop "$machine has a Node now, $found, so it is running"
    done
}

# expect_worker ID
expect_worker() {
    if node_column "$1" 8 | grep -qx yes; then
        stop "Node $(node_column "$1" 1) is a control plane"
    fi
}

# ready_among IDS prints those of the lines IDS that have a Ready Node which is not terminating.
ready_among() {
    printf '%s\n' "$nodes" "$1" | awk -F '|' '
        NF > 1 && $5 == "True" && $6 == "" { ready[$1]; ready[$3] }
        NF == 1 && ($0 in ready || tolower($0) in ready)'
}

# expect_minimum MACHINE MINIMUM WORKING. WORKING has a line for each machine that stays and works.
expect_minimum() {
    working=$(printf '%s\n' "$3" | awk 'NF { count++ } END { print count + 0 }')
    [ "$working" -ge "$2" ] ||
        stop "without $1 the group would have $working working machines, and its minimum is $2"
}
