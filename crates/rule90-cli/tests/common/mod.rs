//! A scratch folder to run the real binary in.

// Each test file uses its own part of this.
#![allow(dead_code)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    /// A folder with these files and texts.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// A folder with a copy of the quick start's files.
    pub fn quickstart() -> Self {
        let folder = Self::with(&[]);
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/quickstart");
        for file in fs::read_dir(source).unwrap().flatten() {
            fs::copy(file.path(), folder.path(file.file_name())).unwrap();
        }
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rule90"));
        command.current_dir(&self.0).args(line.split(' '));
        command
    }

    /// Standard output, after checking the exit status and that standard error is empty.
    pub fn run(&self, line: &str, status: i32) -> String {
        let output = self.command(line).output().unwrap();
        assert_eq!(
            (output.status.code(), String::from_utf8_lossy(&output.stderr)),
            (Some(status), "".into()),
            "{line}"
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// The objects that the command prints with `--json`.
    pub fn json(&self, line: &str, status: i32) -> Vec<Value> {
        let output = self.run(&format!("{line} --json"), status);
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Checks that the command fails, names the `cause`, and prints no result.
    pub fn refuses(&self, line: &str, cause: &str) {
        let output = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && output.stdout.is_empty() && message.contains(cause),
            "{line}: {message}"
        );
    }
}
