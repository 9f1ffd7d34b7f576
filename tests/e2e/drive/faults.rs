//! Passes that are broken on purpose.

use super::{Desk, executables, number, text};
use predicates::str::contains;

/// A desk whose driver finds a script in place of `pass`. The script has the real one as `$real`.
pub(super) fn desk_with(pass: &str, script: &str) -> Desk {
    let mut desk = Desk::new();
    desk.write("bin/script", format!("#!/bin/sh\nreal='{}'\n{script}\n", executables().join(pass).display()));
    // Were this process to write the executable, another test's child could inherit it open, and so block it.
    desk.shell(&format!("install bin/script bin/{pass}"));
    std::fs::hard_link(&desk.driver, desk.path("bin/acme-drive")).unwrap();
    desk.driver = desk.path("bin/acme-drive");
    desk
}

pub(super) const WRONG_CONSTANT: &str = r#""$real" "$@" | sed s/54321/54322/"#;

#[test]
fn isolate_names_the_pass_and_the_procedure() {
    let desk = desk_with("coalesce", WRONG_CONSTANT);
    let fault = desk.json("isolate cdpsxn sample.iloc --out out --json");
    assert_eq!(["sequence", "pass", "procedure"].map(|key| text(&fault[key])), ["coalesce", "coalesce", "tally"]);
    assert!(text(&fault["diff"]).contains("54322") && text(&fault["symptom"]).contains("the output differs"));
    assert!(desk.read(text(&fault["before"])).contains("54321") && desk.read(text(&fault["after"])).contains("54322"));
    desk.drive("isolate cdp sample.iloc").failure().stderr(contains("does not break"));
}

#[test]
fn isolate_finds_the_procedure_that_crashes_a_pass() {
    let desk = desk_with("dce", r#"case "$1" in ""|*=fill) echo oops >&2; exit 3;; esac; exec "$real" "$@""#);
    let fault = desk.json("isolate cdp sample.iloc --json");
    assert_eq!(["pass", "procedure"].map(|key| text(&fault[key])), ["dce", "fill"]);
    desk.drive("apply cdp sample.iloc").failure().stdout("").stderr(contains("dce failed with status 3\noops"));
}

#[test]
fn a_search_falls_back_to_the_best_that_verifies() {
    let desk = desk_with("peephole", WRONG_CONSTANT);
    let run =
        desk.drive("search sample.iloc --out out --log log --json --no-native --passes osxd --length 3").success();
    let report: serde_json::Value = serde_json::from_slice(&run.get_output().stdout).unwrap();
    run.stderr(contains("VERIFICATION FAILED"));
    assert_eq!(report["faults"][0]["pass"], "peephole");
    assert_eq!(desk.shell("iloc-run out/best.iloc"), desk.shell("iloc-run sample.iloc"));
    let sound = desk.log(".").into_iter().filter(|entry| !text(&entry["sequence"]).contains("peephole"));
    assert_eq!(sound.map(|entry| number(&entry["score"])).min(), report["best"].as_u64());
}

#[test]
fn a_plan_that_fails_is_isolated_and_mended() {
    let desk = desk_with("coalesce", WRONG_CONSTANT);
    let report = desk.search("out", "--algorithm graph --passes osxdn --max-evals 20");
    assert_eq!(["pass", "procedure"].map(|key| text(&report["faults"][0][key])), ["coalesce", "tally"]);
    assert_eq!(desk.shell("iloc-run out/best.iloc"), desk.shell("iloc-run sample.iloc"));
    assert!(number(&report["best"]) < number(&report["unoptimized"]));
}

#[test]
fn the_pipe_engine_passes_over_a_pass_that_prints_nonsense() {
    let desk = desk_with("dce", "echo nonsense");
    let report = desk.search("out", "--engine pipe --passes ds --length 2");
    assert_eq!((number(&report["evaluations"]), number(&report["discarded"])), (4, 3));
    assert!(!text(&report["sequence"]).contains("dce"));
    assert_eq!(desk.rows("out").len(), 1);
}

#[test]
fn a_program_that_overflows_is_told_so() {
    let desk = desk_with("dce", WRONG_CONSTANT);
    assert!(desk.json("isolate dce sample.iloc --json")["own_fault"].is_null());
    desk.drive("isolate dce sample.iloc -- 10000").success().stdout(contains("has undefined behavior"));
}

#[test]
fn files_that_a_program_writes_are_compared_unasked() {
    let desk = desk_with("dce", WRONG_CONSTANT);
    desk.write("write.c", "#include <stdio.h>\nint main(void) { fprintf(fopen(\"result\", \"w\"), \"%d\", 54321); }");
    desk.drive("isolate dce write.c").success().stdout(contains("the file result differs"));
}

#[test]
fn a_test_run_that_prints_its_time_stops_the_search_before_it_starts() {
    let desk = Desk::new();
    let print = r#"if (n > 1) printf("%ld %d", (long)clock(), getpid());"#;
    desk.write(
        "p/p.c",
        format!("#include <stdio.h>\n#include <time.h>\n#include <unistd.h>\nint main(int n, char **v) {{ {print} }}"),
    );
    desk.write("p/acme.toml", "[[train]]\n[[test]]\nargs = ['x']\n");
    desk.drive("search p --out out").failure().stderr(contains("does not do the same twice"));
    assert!(!desk.path("out/acme.db").exists());
}
