# shellcheck shell=sh
newline='
'
has_steps_left=
failed_machines=
running_jobs=
wait_seconds=${WAIT_SECONDS:-600}

stop() {
    printf 'STOPPED: %s. Collect and plan again.\n' "$1" >&2
    exit 1
}

case $wait_seconds in
0* | *[!0-9]*) stop 'WAIT_SECONDS must be a number of seconds above 0' ;;
esac

# await COMMAND... repeats the command until it succeeds. It fails after $wait_seconds seconds.
await() {
    deadline=$(($(date +%s) + wait_seconds))
    until "$@"; do
        [ "$(date +%s)" -lt "$deadline" ] || return 1
        sleep 2
    done
}

nothing_to_do() {
    printf 'NOTHING TO DO: %s\n' "$1" >&2
}

# left_to_do DESCRIPTION prints a step that only the upstream tool (kOps or the vSphere autoscaler) can do.
left_to_do() {
    printf 'LEFT TO DO: %s\n' "$1" >&2
    has_steps_left=yes
}

# started_job MACHINE. Each machine of a batch is created by a background job.
started_job() {
    running_jobs="$running_jobs$! $1$newline"
}

await_jobs() {
    while [ -n "$running_jobs" ]; do
        job=${running_jobs%%"$newline"*}
        wait "${job%% *}" || failed_machines="$failed_machines ${job#* }"
        running_jobs=${running_jobs#*"$newline"}
    done
}

# Background jobs ignore Ctrl-C, so the script sends them SIGTERM to make them clean up.
interrupted() {
    printf '%s' "$running_jobs" | while read -r pid _; do kill "$pid" 2>/dev/null || true; done
    wait
    stop 'the script was interrupted'
}
trap interrupted HUP INT TERM

finish() {
    [ -z "$failed_machines" ] || stop "these machines failed:$failed_machines"
    if [ -n "$has_steps_left" ]; then
        printf 'The steps marked LEFT TO DO are not done. All other steps are done.\n' >&2
        exit 3
    fi
}
