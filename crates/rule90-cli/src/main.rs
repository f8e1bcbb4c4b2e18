//! The `rule90` command.

fn main() -> std::process::ExitCode {
    rule90_cli::run(std::env::args_os()).into()
}
