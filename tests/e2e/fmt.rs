//! `iloc-fmt`, and through it the input, output and errors that every filter shares.

use assert_cmd::Command;
use predicates::str::{contains, starts_with};
use std::io::Write;
use std::process::Stdio;

const FMT: &str = env!("CARGO_BIN_EXE_iloc-fmt");

#[test]
fn an_error_shows_the_place_and_prints_nothing() {
    let expected = "iloc-fmt: error: <stdin>:2:9: expected `,`, found `=>`\n  | \tadd r1 => r2\n  | \t       ^\n";
    Command::new(FMT).write_stdin("nop\n\tadd r1 => r2\n").assert().code(1).stdout("").stderr(expected);
    Command::new(FMT).arg("no-such.iloc").assert().code(1).stderr(contains("cannot read no-such.iloc"));
    Command::new(FMT).write_stdin("").assert().code(1).stderr(contains("the input is empty"));
}

#[test]
fn each_mode_prints_its_own_output() {
    let fmt = |flag: &str| Command::new(FMT).arg(flag).write_stdin("write   r1000").assert();
    fmt("-").success().stdout("//@ iloc rice506\n    write r1000\n//@ end\n");
    fmt("--check").success().stdout("");
    fmt("--strict").code(1).stderr(contains("<stdin>:1: `r1000` is past the 1000 registers"));
    fmt("--dot").success().stdout(starts_with("digraph"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut command = std::process::Command::new(FMT);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all("nop\n".repeat(100_000).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn an_optimized_412_block_can_be_checked_against_the_506_simulator() {
    let block = "//@ iloc rice412\n    multI r0, 3 => r1\n    output 0\n//@ end\n";
    Command::new(FMT).args(["--strict", "--dialect", "rice506"]).write_stdin(block).assert().success();
    Command::new(FMT).arg("--strict").write_stdin(block).assert().code(1).stderr(contains("multI"));
}

#[test]
fn a_register_may_be_named_for_an_address() {
    let program = "loadI @a => r_@a\nload r_@a => r1\nwrite r1\n";
    let printed = Command::new(FMT).write_stdin(program).assert().success().get_output().stdout.clone();
    Command::new(env!("CARGO_BIN_EXE_iloc-run")).write_stdin(printed).assert().success().stdout("0\n");
}

#[test]
fn only_a_check_warns_of_a_register_that_is_never_written() {
    let fmt = |flag: &str, text: &str| Command::new(FMT).arg(flag).write_stdin(text).assert().success();
    let typo = "read => r6 // r66\nadd r6, r066 => r6\nwrite r66\n";
    let warning = "iloc-fmt: warning: <stdin>:2:9: `r66` is read but never written, so it is always 0\n  \
                   | add r6, r066 => r6\n  |         ^\n";
    fmt("--check", typo).stdout("").stderr(warning);
    fmt("--strict", typo).stdout("").stderr(warning);
    fmt("-", typo).stderr("");
    fmt("--check", "loadAI rarp, @x => r_x\nwrite r_x").stderr("");
    fmt("--check", "load r_@a => r_x").stderr(contains(":1:6: `r_@a`"));
    let carr = ".frame f, 0, %vr4\niret %vr4\n.frame main, 0\ncall f, %vr0\ncall f, %vr4\nret";
    fmt("--check", carr).stderr(starts_with("iloc-fmt: warning: <stdin>:5:9: `%vr4`"));
}
