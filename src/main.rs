use std::process::ExitCode;

fn main() -> ExitCode {
    nodegroup_status::run()
}
