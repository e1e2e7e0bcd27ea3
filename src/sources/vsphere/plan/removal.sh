# shellcheck shell=sh disable=SC2154 # Earlier parts of the script set the other variables.
# expect_vm NAME UUID DATACENTER finds a VM that is about to be destroyed, and checks that it is the right one.
expect_vm() {
    use_datacenter "$3"
    find_vm_of_node "$1" "$2"
    if [ -z "$power" ] && node_is_ready "$1"; then
        stop "Node $1 is Ready, but vCenter has no VM for it; check GOVC_URL"
    fi
    [ -n "$power" ] || return 0
    # The snapshot's UUID may belong to an unrelated VM with the Node's name, so compare it with the kubelet's UUID.
    case $(node_column "$1" 10,11) in
    '' | '|' | "$uuid|"* | *"|$uuid") ;;
    *) stop "VM $vm has the UUID $uuid, but the kubelet of $1 runs on $(node_column "$1" 10): it is another machine" ;;
    esac
    find_other_disks
}

vm_is_running() {
    [ "$power" = poweredOn ]
}

# A suspended VM does not count as off, because it still has its workload in memory.
vm_is_off() {
    [ -z "$power" ] || [ "$power" = poweredOff ]
}

vm_is_gone() {
    [ -z "$vm" ] || { info=$(govc vm.info "$vm") && [ -z "$info" ]; }
}

expect_powered_off() {
    vm_is_off || stop "VM $1 is $power, and nothing proves that it belongs to this cluster, so it must be powered off before it can be destroyed"
}

# expect_no_managed_node NODE UID NAME
expect_no_managed_node() {
    owners=$(kubectl get managednodes.nodemanager.aldunelabs.com -o jsonpath='{range .items[*]}{.metadata.uid}{"\n"}name={.metadata.name}{"\n"}node={.status.nodename}{"\n"}{end}') ||
        stop 'kubectl cannot list the ManagedNodes'
    if printf '%s\n' "$owners" | grep -qxF -e "$2" -e "name=$3" -e "node=$1"; then
        stop "the ManagedNode of $1 exists now, so the node is not removed"
    fi
}

# powered_on_among NODES prints each Node whose VM is powered on, and each Node that has no VM in this datacenter. NODES
# has one name on each line.
powered_on_among() {
    [ -n "$1" ] || return 0
    # shellcheck disable=SC2086 # A Node's name is one word.
    printf '%s\n' "$(govc vm.info $1)" '|' "$1" | awk '
        $0 == "|" { is_node = 1; next }
        is_node { print $1, power[$1] }
        $1 == "Name:" { name = $2 }
        /^ *Power state:/ { power[name] = $3 }' |
        while read -r name state; do
            [ -n "$state" ] || state=$(power_by_uuid "$name") || state=unknown
            if [ "${state:-poweredOn}" = poweredOn ]; then printf '%s\n' "$name"; fi
        done
}

# power_by_uuid NODE prints the power state of a VM whose name differs from its Node's name.
power_by_uuid() {
    find_vm_of_node "$1" "$(node_column "$1" 3,4 | tr -cs '0-9a-f-' ' ' | sed 's/^ //')"
    printf '%s\n' "$power"
}

# expect_spare_member NODE MINIMUM STAYING checks the minimum, and must run after expect_vm. A node that is not working
# can always be removed.
expect_spare_member() {
    if node_stays "$1" && vm_is_running; then
        expect_minimum "$1" "$2" "$(powered_on_among "$(working_among "$3")")"
    fi
}
