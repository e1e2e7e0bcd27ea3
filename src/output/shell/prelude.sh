# shellcheck shell=sh
newline='
'
has_steps_left=
failed_machines=
running_jobs=

stop() {
    printf 'STOPPED: %s. Collect and plan again.\n' "$1" >&2
    exit 1
}

nothing_to_do() {
    printf 'NOTHING TO DO: %s\n' "$1" >&2
}

# A step that only the upstream tool can do is announced, and not done.
left_to_do() {
    printf 'LEFT TO DO: %s\n' "$1" >&2
    has_steps_left=yes
}

# Each machine of a batch is created by a background job. This ends one, and tells await_jobs what is left.
end_job() {
    [ -z "$has_steps_left" ] || exit 75
}

# started_job MACHINE
started_job() {
    running_jobs="$running_jobs$! $1$newline"
}

await_jobs() {
    while [ -n "$running_jobs" ]; do
        job=${running_jobs%%"$newline"*}
        outcome=0
        wait "${job%% *}" || outcome=$?
        running_jobs=${running_jobs#*"$newline"}
        case $outcome in
        0) ;;
        75) has_steps_left=yes ;;
        *) failed_machines="$failed_machines ${job#* }" ;;
        esac
    done
}

# Background jobs ignore Ctrl-C, so they are told to clean up.
interrupted() {
    printf '%s' "$running_jobs" | while read -r pid _; do kill "$pid" 2>/dev/null || true; done
    wait
    stop 'it was interrupted'
}
trap interrupted HUP INT TERM

finish() {
    [ -z "$failed_machines" ] || stop "these machines failed:$failed_machines"
    if [ -n "$has_steps_left" ]; then
        printf 'The steps marked LEFT TO DO are not done. All the others are.\n' >&2
        return "${EXIT_IF_LEFT_TO_DO:-0}"
    fi
}
