use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    restart_with_one_heap();
    nodegroup_status::run()
}

/// glibc gives new threads heaps of their own and keeps what they free, so a command that polls a cluster
/// again and again would grow for hours. It reads this setting only when a program starts.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn restart_with_one_heap() {
    use std::env;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    const VARIABLE: &str = "MALLOC_ARENA_MAX";
    let arguments: Vec<_> = env::args_os().collect();
    if let [name, command, ..] = arguments.as_slice()
        && (command == "watch" || command == "wait")
        && env::var_os(VARIABLE).is_none()
        && let Ok(program) = env::current_exe()
    {
        // If the restart fails, this process continues with several heaps.
        _ = Command::new(program)
            .arg0(name)
            .args(&arguments[1..])
            .env(VARIABLE, "1")
            .exec();
    }
}
