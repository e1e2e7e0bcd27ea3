# shellcheck shell=sh
default_datacenter=${GOVC_DATACENTER:-}
unfinished_vm=

# find_vm NAME UUID DATACENTER sets $power, which stays empty if there is no such VM, and $uuid.
find_vm() {
    export GOVC_DATACENTER="${3:-$default_datacenter}"
    info=$(govc vm.info "$1")
    power=$(printf '%s\n' "$info" | sed -n 's/^ *Power state: *//p')
    uuid=$(printf '%s\n' "$info" | sed -n 's/^ *UUID: *//p' | tr '[:upper:]' '[:lower:]')
    if [ "$(printf '%s\n' "$power" | wc -l)" -gt 1 ]; then
        printf 'several VMs are called %s\n' "$1" >&2
        exit 1
    fi
    if [ -n "$power" ] && [ -n "$2" ] && [ "$uuid" != "$2" ]; then
        printf 'VM %s has the UUID %s, not %s: it is another machine\n' "$1" "$uuid" "$2" >&2
        exit 1
    fi
}

# begin_vm NAME DATACENTER. Until finish_vm, a failure destroys that VM, so the name must be free.
begin_vm() {
    find_vm "$1" '' "$2"
    if [ -n "$power" ]; then
        printf 'a VM called %s exists already\n' "$1" >&2
        exit 1
    fi
    unfinished_vm=$1
}

finish_vm() {
    unfinished_vm=
}

destroy_unfinished_vm() {
    if [ -n "$unfinished_vm" ] && [ -n "$(govc vm.info "$unfinished_vm")" ]; then
        printf 'destroying the unfinished VM %s\n' "$unfinished_vm" >&2
        govc vm.destroy "$unfinished_vm"
    fi
}
trap destroy_unfinished_vm EXIT
trap 'exit 1' HUP INT TERM

# grow_disk NAME MB. A disk cannot shrink, so a template's larger one stays as it is.
grow_disk() {
    disks=$(govc device.info -vm "$1" 'disk-*')
    disk=$(printf '%s\n' "$disks" | sed -n 's/^Name: *//p' | head -n 1)
    kilobytes=$(printf '%s\n' "$disks" | sed -n 's/^ *Summary: *//p' | head -n 1 | tr -cd '0-9')
    if [ "${kilobytes:-0}" -lt "$(($2 * 1024))" ]; then
        govc vm.disk.change -vm "$1" -disk.name "$disk" -size "$2M"
    fi
}
