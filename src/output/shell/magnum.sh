# shellcheck shell=sh
# expect_size CLUSTER GROUP COUNT. A resize sets the count, so a stale one would remove minions that nobody named.
expect_size() {
    count=$(openstack coe nodegroup show -f value -c node_count "$1" "$2")
    if [ "$count" != "$3" ]; then
        printf 'node group %s has a node_count of %s, not %s: collect and plan again\n' "$2" "$count" "$3" >&2
        exit 1
    fi
}
