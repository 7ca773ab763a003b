fn main() -> std::process::ExitCode {
    git_mem::run()
}
