//! `rule90 completions`.

use std::io::Write;

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

/// Print a script that completes this command in a shell
#[derive(Args)]
#[command(after_help = "\
Example:
  rule90 completions bash > ~/.local/share/bash-completion/completions/rule90")]
pub struct Arguments {
    shell: Shell,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut crate::Arguments::command(),
            "rule90",
            &mut script,
        );
        Ok(std::io::stdout().write_all(&script)?)
    }
}
