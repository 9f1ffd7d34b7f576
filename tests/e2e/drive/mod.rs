//! `acme-drive`

mod aliasing;
mod analyze;
mod apply;
mod database;
mod enumerate;
mod faults;
mod graph;
mod native_time;
mod own;
mod projects;
mod search;
mod shards;
mod toolchain;

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;
use tempfile::TempDir;

const SAMPLE_C: &str = include_str!("sample.c");

/// A folder to work in, which holds `sample.iloc`.
struct Desk {
    folder: TempDir,
    driver: PathBuf,
}

fn executables() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_acme-drive")).parent().unwrap()
}

impl Desk {
    fn new() -> Desk {
        static SAMPLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
            let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/drive/sample.c");
            Command::new(executables().join("iloc-cc")).arg(source).assert().success().get_output().stdout.clone()
        });
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let desk = Desk { folder, driver: executables().join("acme-drive") };
        desk.write("sample.iloc", &*SAMPLE);
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", executables().display(), std::env::var("PATH").unwrap());
        command.current_dir(&self.folder).env("PATH", path).env("TMPDIR", self.folder.path());
        command
    }

    fn drive_command(&self, args: &str) -> Command {
        let mut command = self.command(&self.driver);
        command.args(args.split_whitespace());
        command
    }

    fn drive(&self, args: &str) -> Assert {
        self.drive_command(args).assert()
    }

    fn json(&self, args: &str) -> Value {
        serde_json::from_slice(&self.drive(args).success().get_output().stdout).unwrap()
    }

    /// A search of the sample into the folder `out`, with its log in `out/log`.
    fn search(&self, out: &str, args: &str) -> Value {
        self.json(&format!("search sample.iloc --json --no-native --out {out} --log {out}/log {args}"))
    }

    fn log(&self, out: &str) -> Vec<Value> {
        self.read(&format!("{out}/log")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The standard output of a shell command that must succeed.
    fn shell(&self, script: &str) -> String {
        let run = self.command("bash".as_ref()).args(["-o", "pipefail", "-c", script]).assert().success();
        String::from_utf8(run.get_output().stdout.clone()).unwrap()
    }

    /// What the interpreter counts for the ILOC that a shell command prints.
    fn operations(&self, script: &str) -> u64 {
        self.shell(&format!("{script} | iloc-run --stats stats.json"));
        number(&serde_json::from_str::<Value>(&self.read("stats.json")).unwrap()["operations"])
    }

    /// What the sample executes after the `sequence` of a report or of a log's entry.
    fn operations_after(&self, entry: &Value) -> u64 {
        self.write("entry.plan", text(&entry["sequence"]));
        self.operations("acme-drive apply entry.plan sample.iloc")
    }

    /// The operations written in an ILOC file.
    fn size(&self, name: &str) -> u64 {
        iloc::text::read(self.read(name).as_bytes(), None).unwrap().size()
    }

    /// Every evaluation in the database in `out`.
    fn rows(&self, out: &str) -> Vec<Value> {
        serde_json::from_value(self.json(&format!("db export {out} --format json"))).unwrap()
    }

    /// Starts a command, and kills it as soon as it has written to the file `sign`.
    fn kill_on_sign(&self, args: &str, sign: &str) {
        let mut child = self.drive_command(args).stderr(Stdio::null()).spawn().unwrap();
        while !self.path(sign).metadata().is_ok_and(|file| file.len() > 0) {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(5));
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}
