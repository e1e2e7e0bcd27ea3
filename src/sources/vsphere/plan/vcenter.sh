# shellcheck shell=sh disable=SC2154 # Earlier parts of the script set the other variables.
default_datacenter=${GOVC_DATACENTER:-}

use_datacenter() {
    export GOVC_DATACENTER="${1:-$default_datacenter}"
}

# expect_vcenter DATACENTER UUID... stops unless vCenter has one of these VMs. They had Ready Nodes in the snapshot, so
# the right vCenter has them.
expect_vcenter() {
    use_datacenter "$1"
    shift
    for witness; do
        if govc vm.info -vm.uuid "$witness" 2>/dev/null | grep -q '^ *UUID:'; then return 0; fi
    done
    govc ls >/dev/null || stop 'govc cannot read the datacenter'
    stop "vCenter has none of the snapshot's VMs, so this may be another vCenter; check GOVC_URL"
}

# read_vm NAME, or read_vm -vm.uuid UUID, sets $vm (the VM's path), $power and $uuid. The variables are empty if no VM
# matches, and have several lines if several VMs match.
read_vm() {
    if ! info=$(govc vm.info "$@" 2>&1); then
        case $info in
        *'no such VM'*) ;;
        *) stop "govc cannot look up VM $*: $info" ;;
        esac
    fi
    vm=$(printf '%s\n' "$info" | sed -n 's/^ *Path: *//p')
    power=$(printf '%s\n' "$info" | sed -n 's/^ *Power state: *//p')
    uuid=$(printf '%s\n' "$info" | sed -n 's/^ *UUID: *//p' | tr '[:upper:]' '[:lower:]')
}

# find_vm NAME [UUID...] sets the same variables as read_vm. If UUIDs are given, it finds the VM that has one of them,
# even if that VM has been renamed.
find_vm() {
    vm_name=$1
    shift
    read_vm "$vm_name"
    if [ $# = 0 ]; then
        if [ -z "$power" ] && [ "$vm_name" != "${vm_name%%.*}" ]; then read_vm "${vm_name%%.*}"; fi
        case $uuid in *"$newline"*) stop "several VMs are called $vm_name" ;; esac
        return 0
    fi
    namesake=$uuid
    for wanted; do
        [ "$uuid" != "$wanted" ] || return 0
    done
    for wanted; do
        read_vm -vm.uuid "$wanted"
        [ -n "$power" ] || continue
        # govc treats a path as a pattern, and the VM's new name may contain wildcards.
        read_vm "$vm"
        [ "$uuid" = "$wanted" ] || stop "the path of the VM with the UUID $wanted does not match only that VM; check its name for wildcards"
        return 0
    done
    [ -z "$namesake" ] || stop "VM $vm_name has the UUID $namesake, not $1: it is another machine"
}

# find_vm_of_node NAME [UUID]. If the snapshot has no UUID, this uses the system UUID that the kubelet reports.
find_vm_of_node() {
    # shellcheck disable=SC2046,SC2086 # Each UUID is one word.
    find_vm "$1" ${2:-$(node_column "$1" 10,11 | tr -c '0-9a-f-' ' ')}
}

# nodes_of_group GROUP prints a line "UID NAME" for each Node that names the group.
nodes_of_group() {
    printf '%s\n' "$nodes" | group=$1 awk -F '|' '
        BEGIN { label = "\"cluster.autoscaler.nodegroup/name\":\"" ENVIRON["group"] "\"" }
        $13 == ENVIRON["group"] "" || ($13 == "" && index($14, label)) { print $2, $1 }'
}

# find_other_disks sets $other_disks to the attached disks that must not be deleted with the VM: every disk outside the
# VM's folder, and every first-class disk, because a migration may have moved one into the folder.
find_other_disks() {
    folder=$(govc object.collect -s "$vm" config.files.vmPathName) || stop "govc cannot show the folder of VM $vm"
    devices=$(govc device.info -vm "$vm") || stop "govc cannot show the disks of VM $vm"
    other_disks=
    for disk in $(printf '%s\n' "$devices" | awk '$1 == "Name:" { name = $2 } $1 == "Type:" && $2 == "VirtualDisk" { print name }'); do
        file=$(file_of_disk "$disk")
        if [ "${file%/*}" = "${folder%/*}" ]; then
            details=$(govc device.info -json -vm "$vm" "$disk") || stop "govc cannot show the disk $file"
            printf '%s\n' "$details" | grep -qi '"vDiskId": *{' || continue
        fi
        snapshots=$(govc object.collect -s "$vm" rootSnapshot) || stop "govc cannot show the snapshots of VM $vm"
        [ -z "$snapshots" ] || stop "a snapshot of VM $vm may include the disk $file, which does not belong to the VM; remove the VM's snapshots"
        other_disks="$other_disks $disk"
    done
}

file_of_disk() {
    printf '%s\n' "$devices" | awk -v disk="$1" '$1 == "Name:" { name = $2 } name == disk && sub(/^ *File: */, "")'
}

detach_other_disks() {
    find_other_disks
    for disk in $other_disks; do
        file=$(file_of_disk "$disk")
        govc device.remove -keep -vm "$vm" "$disk" ||
            stop "the disk $file could not be detached, so VM $vm was not destroyed; check whether the VM is powered on"
        printf 'The disk %s is detached and kept.\n' "$file" >&2
    done
}

expect_unprotected() {
    case $(node_column "$1" 7) in
    1 | t | T | TRUE | true | True) stop "Node $1 has scale-down disabled now" ;;
    esac
}
