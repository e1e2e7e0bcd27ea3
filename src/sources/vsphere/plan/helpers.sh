# shellcheck shell=sh disable=SC2154 # The functions before these set the other variables.
default_datacenter=${GOVC_DATACENTER:-}

use_datacenter() {
    export GOVC_DATACENTER="${1:-$default_datacenter}"
}

# expect_vcenter DATACENTER UUID... These VMs have Ready Nodes, so the right vCenter has them.
expect_vcenter() {
    use_datacenter "$1"
    shift
    for witness; do
        if govc vm.info -vm.uuid "$witness" 2>/dev/null | grep -q '^ *UUID:'; then return 0; fi
    done
    govc ls >/dev/null || stop 'govc cannot read the datacenter'
    stop "vCenter has none of the snapshot's VMs, so it may be another one; check GOVC_URL"
}

# find_vm NAME DATACENTER sets $power and $uuid, which stay empty if there is no such VM.
find_vm() {
    use_datacenter "$2"
    info=$(govc vm.info "$1") || stop "govc cannot look for VM $1"
    power=$(printf '%s\n' "$info" | sed -n 's/^ *Power state: *//p')
    uuid=$(printf '%s\n' "$info" | sed -n 's/^ *UUID: *//p' | tr '[:upper:]' '[:lower:]')
    [ "$(printf '%s\n' "$power" | wc -l)" -le 1 ] || stop "several VMs are called $1"
}

# expect_vm NAME UUID DATACENTER does the same, for a VM that is about to go.
expect_vm() {
    find_vm "$1" "$3"
    if [ -z "$power" ] && node_is_ready "$1"; then
        stop "Node $1 is Ready, but vCenter has no VM of that name; check GOVC_URL"
    fi
    if [ -n "$power" ] && [ -n "$2" ] && [ "$uuid" != "$2" ]; then
        stop "VM $1 has the UUID $uuid, not $2: it is another machine"
    fi
}

expect_powered_off() {
    [ "$power" != poweredOn ] || stop "VM $1 is powered on, and nothing shows that this is its cluster"
}

# expect_no_managed_node NODE UID NAME
expect_no_managed_node() {
    owners=$(kubectl get managednodes.nodemanager.aldunelabs.com -o jsonpath='{range .items[*]}{.metadata.uid}{"\n"}name={.metadata.name}{"\n"}node={.status.nodename}{"\n"}{end}') ||
        stop 'kubectl cannot list the ManagedNodes'
    if printf '%s\n' "$owners" | grep -qxF -e "$2" -e "name=$3" -e "node=$1"; then
        stop "the ManagedNode of $1 exists"
    fi
}

expect_unprotected() {
    case $(node_column "$1" 7) in
    1 | t | T | TRUE | true | True) stop "Node $1 has scale-down disabled now" ;;
    esac
}

# Prints those names on its input whose VMs are powered on.
powered_on_among() {
    set --
    while IFS= read -r name; do
        [ -z "$name" ] || set -- "$@" "$name"
    done
    [ $# = 0 ] || govc vm.info "$@" | awk '$1 == "Name:" { name = $2 } /Power state: *poweredOn/ { print name }'
}

# expect_spare_member NODE MINIMUM DATACENTER STAYING. A node that does not work is always spare.
expect_spare_member() {
    [ -n "$(ready_among "$1")" ] || return 0
    find_vm "$1" "$3"
    [ "$power" = poweredOn ] || return 0
    expect_minimum "$1" "$2" "$(ready_among "$4" | powered_on_among)"
}

# expect_free_addresses ADDRESS...
expect_free_addresses() {
    list_nodes
    for address; do
        holder=$(printf '%s\n' "$nodes" | awk -F '|' -v address=" $address " 'index(" " $9 " ", address) { print $1 }')
        [ -z "$holder" ] || stop "Node $holder has the address $address"
    done
}

can_join() {
    [ -n "${JOIN_COMMAND:-}" ]
}

# expect_free_name NAME DATACENTER
expect_free_name() {
    find_vm "$1" "$2"
    [ -z "$power" ] || stop "a VM called $1 exists already"
    if can_join; then
        list_nodes
        [ -z "$(node_column "$1" 1)" ] || stop "a Node called $1 exists already"
    fi
}

# begin_vm NAME follows the clone. From here until keep_vm, a failure removes that VM.
begin_vm() {
    unfinished_vm=$1 has_begun_joining=
    trap destroy_unfinished_vm EXIT
    trap 'exit 1' HUP TERM
}

keep_vm() {
    trap - EXIT
}

# A VM that may have joined goes only if the cluster answers, and shows no Node that may have pods or an etcd member.
destroy_unfinished_vm() {
    if [ -n "$has_begun_joining" ]; then
        list_nodes
        if node_is_ready "$unfinished_vm" || node_column "$unfinished_vm" 8 | grep -qx yes; then
            stop "$unfinished_vm has joined, so it stays, but without its labels and annotations"
        fi
    fi
    printf 'destroying the unfinished VM %s\n' "$unfinished_vm" >&2
    govc vm.destroy "$unfinished_vm"
    [ -z "$has_begun_joining" ] || kubectl delete node "$unfinished_vm" --ignore-not-found --wait=false
    exit 1
}

# grow_disk NAME MB. A disk cannot shrink, so a template's larger one stays as it is.
grow_disk() {
    disks=$(govc device.info -vm "$1" 'disk-*')
    disk=$(printf '%s\n' "$disks" | sed -n 's/^Name: *//p' | head -n 1)
    kilobytes=$(printf '%s\n' "$disks" | sed -n 's/^ *Summary: *//p' | head -n 1 | tr -cd '0-9')
    if [ "${kilobytes:-0}" -lt "$(($2 * 1024))" ]; then
        govc vm.disk.change -vm "$1" -disk.name "$disk" -size "$2M"
    fi
}

# find_adapter NAME NETWORK sets $adapter to the VM's first adapter on that network that is not set up yet.
find_adapter() {
    devices=$(govc device.info -vm "$1" -net "$2")
    for adapter in $(printf '%s\n' "$devices" | sed -n 's/^Name: *//p'); do
        case $newline${adapters:-} in
        *"$newline$adapter|"*) ;;
        *) return 0 ;;
        esac
    done
    adapter=
}

# set_up_adapter NAME NETWORK TYPE MAC ADDRESS NETMASK GATEWAY adds an adapter on that network, unless the
# template has one, and keeps its settings in $adapters for customize_vm.
set_up_adapter() {
    find_adapter "$1" "$2"
    if [ -z "$adapter" ]; then
        govc vm.network.add -vm "$1" -net "$2" ${3:+-net.adapter "$3"} ${4:+-net.address "$4"}
        find_adapter "$1" "$2"
        [ -n "$adapter" ] || stop "VM $1 got no adapter on the network $2"
    elif [ -n "$4" ]; then
        govc vm.network.change -vm "$1" -net "$2" -net.address "$4" "$adapter"
    fi
    adapters="${adapters:-}$adapter|$5|$6|$7$newline"
}

# customize_vm NAME FLAG... vCenter wants settings for every adapter, in order; those that the config
# does not name get DHCP.
customize_vm() {
    vm=$1
    shift
    devices=$(govc device.info -vm "$vm" 'ethernet-*')
    for adapter in $(printf '%s\n' "$devices" | sed -n 's/^Name: *//p'); do
        IFS='|' read -r _ ip netmask gateway <<END
$(printf '%s' "${adapters:-}" | grep "^$adapter|" || true)
END
        set -- "$@" -ip "${ip:-dhcp}" -netmask "$netmask" -gateway "$gateway"
    done
    govc vm.customize -vm "$vm" -name "$vm" "$@"
}

await_address() {
    can_join || return 0
    address=$(govc vm.ip -wait 10m "$1")
    [ -n "$address" ] || stop "VM $1 got no address"
}

# join_or_leave_to_do NAME DESCRIPTION. Set JOIN_COMMAND to a program of yours that takes the name and the address.
join_or_leave_to_do() {
    if can_join; then
        has_begun_joining=yes
        "$JOIN_COMMAND" "$1" "$address"
    else
        left_to_do "$2"
        keep_vm
    fi
}

# await_node NAME. `kubectl wait --for=create` needs kubectl 1.31.
await_node() {
    tries=0
    until [ "$(kubectl get node "$1" -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}' 2>/dev/null)" = True ]; do
        tries=$((tries + 1))
        [ "$tries" -le 300 ] || stop "Node $1 is not Ready after 10 minutes"
        sleep 2
    done
}
