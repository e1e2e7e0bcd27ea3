# shellcheck shell=sh disable=SC2154 # Earlier parts of the script set the other variables.
# expect_free_addresses ADDRESS...
expect_free_addresses() {
    list_nodes
    for address; do
        holder=$(printf '%s\n' "$nodes" | awk -F '|' -v address=" $address " 'index(" " $9 " ", address) { print $1 }')
        [ -z "$holder" ] || stop "Node $holder already has the address $address"
    done
}

is_program() {
    case $1 in
    */*) [ -f "$1" ] && [ -x "$1" ] ;;
    *) command -v "$1" >/dev/null ;;
    esac
}

# expect_can_join USER KEY. Both come from the autoscaler's config. KEY is a private key's path, or a public key.
expect_can_join() {
    is_program "${JOIN_COMMAND:-}" ||
        stop 'a new VM would not be able to join the cluster; set JOIN_COMMAND to a program that takes the name and the address of the VM'
    # Every group that grows calls this function. The groups share one config, so the login is set up only once.
    [ -z "${has_login:-}" ] || return 0
    has_login=yes
    export SSH_USER="${SSH_USER-$1}" SSH_KEY_FILE="${SSH_KEY_FILE-$2}"
    case $SSH_USER in *[!A-Za-z0-9._-]*) stop 'SSH_USER is not a valid user name' ;; esac
    case $SSH_KEY_FILE in \~/*) SSH_KEY_FILE=$HOME/${SSH_KEY_FILE#*/} ;; esac
    public_key=
    case $SSH_KEY_FILE in
    '') printf 'WARNING: SSH_KEY_FILE is not set, so a new VM has only the login keys of its template\n' >&2 ;;
    ssh-*' '* | ecdsa-*' '*) public_key=$SSH_KEY_FILE SSH_KEY_FILE= ;;
    *)
        public_key=$(cat -- "$SSH_KEY_FILE.pub" 2>/dev/null || ssh-keygen -y -f "$SSH_KEY_FILE") ||
            stop "the login key $SSH_KEY_FILE cannot be read; set SSH_KEY_FILE to your copy of it"
        ;;
    esac
}

expect_template() {
    [ -n "${VM_TEMPLATE:-}" ] || stop 'the input names no template; set VM_TEMPLATE to the one to clone'
}

# expect_free_name NAME DATACENTER
expect_free_name() {
    use_datacenter "$2"
    read_vm "$1"
    [ -z "$power" ] || stop "a VM called $1 exists already; rename it, or destroy it if an earlier run left it behind"
    list_nodes
    [ -z "$(node_of_machine "$1")" ] || stop "a Node called $(node_of_machine "$1") exists already"
}

# vCenter finishes a clone even if govc is stopped. So an interrupt is delayed until the VM exists and can be removed.
defer_interrupts() {
    is_interrupted=
    trap 'is_interrupted=yes' HUP TERM
}

# begin_vm NAME runs after the clone. From here until keep_vm, a failure destroys the VM.
begin_vm() {
    unfinished_vm=$1 has_begun_joining=
    find_vm "$1"
    trap destroy_unfinished_vm EXIT
    trap 'exit 1' HUP TERM
    [ -z "$is_interrupted" ] || exit 1
}

keep_vm() {
    trap - EXIT
}

# Once JOIN_COMMAND has started, the VM may have joined. It is then destroyed only if kubectl can list the Nodes, and
# its Node is neither Ready (it may run pods) nor a control plane node (it may be an etcd member).
destroy_unfinished_vm() {
    new_node=
    [ -z "${joining:-}" ] || kill "$joining" 2>/dev/null || true
    if [ -n "$has_begun_joining" ]; then
        list_nodes
        new_node=$(node_of_machine "$unfinished_vm" "$uuid")
        if node_is_ready "$new_node" || node_column "$new_node" 8 | grep -qx yes; then
            stop "$unfinished_vm has joined, so it is not destroyed, but its Node lacks its labels and annotations"
        fi
    fi
    printf 'destroying the unfinished VM %s\n' "$unfinished_vm" >&2
    detach_other_disks
    govc vm.destroy "$vm"
    [ -z "$new_node" ] || kubectl delete node "$new_node" --ignore-not-found --wait=false
    exit 1
}

# grow_disk NAME MB. A disk cannot shrink, so the template's disk is left unchanged if it is already larger.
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

# customize_vm NAME FLAG... vCenter needs settings for every adapter, in order. An adapter that is not in the config
# gets DHCP.
customize_vm() {
    name=$1
    shift
    devices=$(govc device.info -vm "$name" 'ethernet-*')
    for adapter in $(printf '%s\n' "$devices" | sed -n 's/^Name: *//p'); do
        IFS='|' read -r _ ip netmask gateway <<END
$(printf '%s' "${adapters:-}" | grep "^$adapter|" || true)
END
        set -- "$@" -ip "${ip:-dhcp}" -netmask "$netmask" -gateway "$gateway"
    done
    govc vm.customize -vm "$name" -name "$name" "$@"
}

# add_login_key NAME METADATA gives cloud-init the user and the key that JOIN_COMMAND logs in with.
add_login_key() {
    [ -n "$public_key" ] || return 0
    vendordata=$(
        printf '#cloud-config\nusers: [default]\n'
        [ -z "$SSH_USER" ] || printf 'system_info: {default_user: {name: "%s"}}\n' "$SSH_USER"
        printf '%s\n' "$public_key" | awk 'NF { printf "ssh_authorized_keys: [\"%s %s\"]\n", $1, $2; exit }'
    )
    govc vm.change -vm "$1" \
        -e "guestinfo.metadata=$(printf '%s\n' "$2" | base64 | tr -d '\n')" -e guestinfo.metadata.encoding=base64 \
        -e "guestinfo.vendordata=$(printf '%s\n' "$vendordata" | base64 | tr -d '\n')" -e guestinfo.vendordata.encoding=base64
}

await_address() {
    address=$(govc vm.ip -wait "${wait_seconds}s" "$1")
    [ -n "$address" ] || stop "VM $1 did not get an IP address"
}

has_ended() {
    ! kill -0 "$1" 2>/dev/null
}

# JOIN_COMMAND runs in the background, so that the time limit and an interrupt can end it.
join_vm() {
    has_begun_joining=yes
    PROVIDER_ID=vsphere://$uuid "$JOIN_COMMAND" "$1" "$address" &
    joining=$!
    await has_ended "$joining" || stop "JOIN_COMMAND has not finished for $1 after $wait_seconds seconds"
    ended=$joining joining=
    wait "$ended"
}

has_joined() {
    try_to_list_nodes && new_node=$(node_of_machine "$1" "$uuid") && node_is_ready "$new_node"
}

# await_node NAME sets $new_node to the name that the VM's Node has.
await_node() {
    await has_joined "$1" || stop "VM $1 has no Ready Node after $wait_seconds seconds"
}

# The patch may fail because the kubelet or a cloud provider has already set the provider ID, which is immutable.
set_provider_id() {
    kubectl patch node "$new_node" --type=merge -p "{\"spec\":{\"providerID\":\"vsphere://$uuid\"}}" 2>/dev/null ||
        [ -n "$(kubectl get node "$new_node" -o 'jsonpath={.spec.providerID}')" ] ||
        stop "the provider ID of Node $new_node could not be set"
}
