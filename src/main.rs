fn main() -> std::process::ExitCode {
    nodegroup_status::run()
}
