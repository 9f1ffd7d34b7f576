//! `--toolchain`: the shipped one with the real LLVM, and the search itself with one made of `sed` and `cc`.

use super::{Desk, SAMPLE_C, number, text};
use predicates::str::contains;
use serde_json::Value;
use std::collections::HashSet;
use std::process::Stdio;

const LLVM: &str = include_str!("../../../crates/acme-driver/src/toolchain/llvm.toml");

/// Its modules are C, and each one that it builds is logged.
const SED: &str = r#"
name = "sed"
combine = "cp {inputs} {output}"
filter = "sed {pass}"
build = """sh -c 'cksum < "$0" >> built; cc -c -x c "$0" -o "$1"' {input} {output}"""
passes = [
  { name = "idle", filter = "s/nothing/nowhere/" },
  { name = "trim", filter = "s/ballast.4000./ballast[3000]/" },
  { name = "snip", filter = "s/spare.500./spare[100]/" },
  { name = "sly", filter = "-e 's/argc > 1 ? 7 : 0/0/' -e s/spare.100./spare[1]/" },
  { name = "crash", filter = "--no-such-option" },
  { name = "hurry", filter = "s/9000000/900000/" },
  { name = "dawdle", filter = "s/9000000/40000000/" },
]
objectives = { size = { standard = "cc" }, time = { standard = "cc" } }

[[languages]]
extensions = ["c"]
levels = { unoptimized = "", size = "", time = "" }
plain = "cc -c {input} -o {output}"
front = "cp {input} {output}"
link = "cc {inputs} -o {output}"
"#;

const PADDED_C: &str = r#"#include <stdio.h>
char ballast[4000] = {1};
char spare[500] = {1};
int main(int argc, char **argv) {
    for (volatile int i = 0; i < 9000000; i++) {}
    printf("%d\n", argc > 1 ? 7 : 0);
}
"#;

/// `ACME_LLVM=llvm-15` tries another version.
fn llvm() -> String {
    std::env::var("ACME_LLVM").unwrap_or("llvm".into())
}

fn padded() -> Desk {
    let desk = Desk::new();
    desk.write("sed.toml", SED);
    desk.write("p/p.c", PADDED_C);
    desk.write("p/acme.toml", "[[train]]\ninputs = []\n[[test]]\ninputs = []\nargs = ['x']\n");
    desk
}

impl Desk {
    fn size_of(&self, executable: &str) -> u64 {
        self.shell(&format!("size {executable} | awk 'NR == 2 {{ print $1 + $2 }}'")).trim().parse().unwrap()
    }

    fn assert_recipe_rebuilds(&self, project: &str, out: &str) {
        self.shell(&format!("make -C {project} -f $PWD/{out}/best.mk && cmp {project}/acme-build/best {out}/best"));
    }
}

#[test]
fn c_gets_smaller_than_oz_and_the_recipe_rebuilds_it() {
    let desk = Desk::new();
    desk.write("p/main file.c", "#include <stdio.h>\nchar *copy(void); extern int calls;\nint main(void) { char *s = copy(); printf(\"%s %d\\n\", s, calls); }");
    // Only the C library calls this malloc.
    desk.write(
        "p/-other.c",
        "#include <string.h>\nint calls; static char heap[1 << 20]; static size_t used;\n\
         void *malloc(size_t n) { calls++; used += (n + 15) & ~15; return heap + used - ((n + 15) & ~15); }\n\
         void free(void *p) {}\nchar *copy(void) { return strdup(TEXT); }\nchar unused[3000] = {1};",
    );
    desk.write("p/acme.toml", r#"flags = ["-DTEXT=\"it's $HOME #1\"", "-O2"]"#);
    let search = |evaluations| {
        desk.json(&format!(
            "search p --toolchain {} --objective size --max-evals {evaluations} --out out --json",
            llvm()
        ))
    };
    let report = search(5);
    assert_eq!(number(&report["discarded"]), 0, "{report}");
    assert!(number(&report["best"]) + 3000 <= number(&report["standard"]), "{report}");
    assert_eq!(desk.size_of("out/best"), number(&report["best"]));
    assert_eq!(desk.shell("out/best"), "it's $HOME #1 1\n");
    desk.assert_recipe_rebuilds("p", "out");

    let clang = text(&report["pipeline"]).lines().nth(1).unwrap().split(' ').next().unwrap();
    desk.shell(&format!(r#"cd p; {clang} -Oz -DTEXT="\"it's \$HOME #1\"" ./*.c -o ../plain -lm"#));
    assert_eq!(desk.size_of("plain"), number(&report["standard"]));

    let resumed = search(2);
    assert_eq!((number(&resumed["reused"]), number(&resumed["evaluations"])), (5, 2));
    assert!(number(&resumed["best"]) <= number(&report["best"]));
    desk.drive("report out").success().stderr("");
    assert!(desk.read("out/report.html").contains("acme-build/best"));
}

#[test]
fn fortran_compiles_in_the_order_of_its_modules_and_gets_our_input() {
    let desk = Desk::new();
    desk.write("p/a.f90", "program a\nuse m\nread *, n\nprint *, twice(n)\nend\n");
    desk.write("p/m.f90", "module m\ncontains\ninteger function twice(n)\ntwice = 2 * n\nend function\nsubroutine idle\nprint *, 'never'\nend subroutine\nend\n");
    let report = desk.shell("echo 21 | acme-drive search p --toolchain llvm --objective size --max-evals 1 --json");
    let report: Value = serde_json::from_str(&report).unwrap();
    assert!(number(&report["best"]) < number(&report["standard"]), "{report}");
    assert_eq!(desk.shell("echo 4 | acme-out/p-llvm-size/best").trim(), "8");
    desk.assert_recipe_rebuilds("p", "acme-out/p-llvm-size");
}

#[test]
fn fortran_is_held_to_the_rounding_of_its_optimized_build() {
    let desk = Desk::new();
    desk.write("s.f90", "real :: x(100000)\nx = [(1.0 / i, i = 1, size(x))]\nprint *, sum(x)\nend\n");
    let report = desk.json("search s.f90 --toolchain llvm --objective size --max-evals 1 --json");
    assert_eq!(report["warnings"], serde_json::json!([]));
    assert!(number(&report["best"]) < number(&report["standard"]), "{report}");
}

#[test]
fn old_c_compiles() {
    let desk = Desk::new();
    desk.write("old.c", "main() { puts(\"hello\"); return 0; }");
    desk.json(&format!("search old.c --toolchain {} --objective size --max-evals 1 --out out --json", llvm()));
    assert_eq!(desk.shell("out/best"), "hello\n");
}

#[test]
fn switches_reach_the_filters_that_take_them_and_a_filter_may_run_once() {
    let desk = padded();
    let passes = r#"passes = [
      { name = "shrink", once = true, filter = "-e s/000]/00]/ {options}" },
      { name = "too", middle = "-e s/spare.500./spare[100]/" },"#;
    let starts = r#"size = { starts = ["too,shrink,idle,shrink"], "#;
    desk.write("sed.toml", SED.replace("passes = [", passes).replace("size = { ", starts));
    let report = desk.json("search p --toolchain sed.toml --objective size --max-evals 1 --out out --json");
    assert_eq!(report["sequence"], "shrink,too");
    assert!((number(&report["standard"]) - number(&report["best"])).abs_diff(3600 + 400) < 64, "{report}");
    desk.assert_recipe_rebuilds("p", "out");
}

#[test]
fn every_shipped_pass_runs() {
    let desk = Desk::new();
    desk.write("s.c", SAMPLE_C);
    for objective in ["size", "time"] {
        let search = "--algorithm greedy --length 1 --max-evals 999 --json";
        let report = desk.json(&format!("search s.c --toolchain {} --objective {objective} {search}", llvm()));
        assert!(number(&report["evaluations"]) > 25 && number(&report["discarded"]) == 0, "{report}");
        // Alone, a switch for the filters has nothing to act on.
        let search = "--max-evals 30 --out switched --json";
        let report = desk.json(&format!("search s.c --toolchain {} --objective {objective} {search}", llvm()));
        assert_eq!(number(&report["discarded"]), 0, "{report}");
    }
}

#[test]
fn a_winner_that_needs_a_profile_comes_with_it() {
    let desk = Desk::new();
    desk.write("p/s.c", format!("{SAMPLE_C}\nchar ballast[3000] = {{1}};"));
    let for_size = LLVM.replace(r#""profile", for = "time""#, r#""profile""#);
    desk.write("own.toml", for_size.replacen("starts = [", r#"starts = ["whole,tidy,profile,Oz,profile","#, 1));
    let report = desk.json("search p --toolchain own.toml --objective size --max-evals 1 --out p/out --json");
    assert_eq!(report["sequence"], "whole,tidy,profile,Oz");
    assert!(text(&report["pipeline"]).contains("=out/best.profile"));
    desk.assert_recipe_rebuilds("p", "p/out");
}

#[test]
fn no_module_is_built_twice_even_if_none_fits_in_memory() {
    for memory in ["1GB", "1"] {
        let desk = padded();
        let space = "--passes idle,trim,snip --algorithm random --length 3 --max-evals 99 --jobs 3";
        let report = desk
            .json(&format!("search p --toolchain sed.toml --objective size {space} --memory-limit {memory} --json"));
        let built = desk.read("p/built");
        assert_eq!((built.lines().count(), built.lines().collect::<HashSet<_>>().len()), (4, 4));
        assert_eq!((number(&report["evaluations"]), number(&report["toolchain"]["builds"])), (27, 4));
        assert_eq!(text(&report["sequence"]).split(',').collect::<HashSet<_>>(), ["trim", "snip"].into());
    }
}

#[test]
fn a_pass_that_crashes_or_breaks_a_test_run_is_named_and_passed_over() {
    let desk = padded();
    let search = "search p --toolchain sed.toml --objective size --passes snip,sly,crash --algorithm random --length 2";
    let run = desk.drive(&format!("{search} --max-evals 99 --out out")).success();
    run.stderr(contains("`sly` is enough: on the run `test`"))
        .stderr(contains("sed failed"))
        .stdout(contains("sequence     snip\n"));
    assert_eq!(desk.shell("out/best x"), "7\n");
}

#[test]
fn under_time_only_a_real_gain_is_delivered() {
    let desk = padded();
    let search =
        |passes| desk.json(&format!("search p --toolchain sed.toml --passes {passes} --length 1 --out out --json"));
    let slower = search("dawdle,idle");
    assert_eq!((&slower["sequence"], &slower["best"]), (&"@standard".into(), &slower["standard"]));
    desk.assert_recipe_rebuilds("p", "out");
    let faster = search("dawdle,hurry");
    assert_eq!(faster["sequence"], "hurry");
    let timings = faster["toolchain"]["timings"].as_array().unwrap();
    assert!(timings.len() == 2 && timings.iter().all(|timing| timing["high"].as_f64().unwrap() < 1.0), "{faster}");
}

#[test]
fn ctrl_c_delivers_the_best_so_far() {
    let desk = padded();
    let search = "search p --toolchain sed.toml --objective size --passes idle,trim --algorithm random --length 40";
    let mut command = desk.drive_command(&format!("{search} --max-evals 100000000 --out out --log log --json"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    desk.shell(&format!("timeout 60 sh -c 'until [ -s log ]; do sleep 0.05; done'; kill -INT {}", child.id()));
    let report: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!((text(&report["ending"]), text(&report["sequence"])), ("it was told to stop", "trim"));
    assert_eq!(desk.size_of("out/best"), number(&report["best"]));
}

#[test]
fn mistakes_are_told_plainly() {
    let desk = padded();
    desk.write("key.toml", SED.replace("combine =", "combin ="));
    desk.write("gap.toml", SED.replace("sed {pass}", "sed {passes}"));
    desk.write("bad.c", "int main( {");
    desk.write("clock.c", "#include <stdio.h>\n#include <unistd.h>\nint main(void) { printf(\"%d\", getpid()); }");
    for (arguments, message) in [
        ("p --toolchain key.toml", "key.toml:3:1: unknown key `combin`"),
        ("p --toolchain gap.toml", "cannot use {passes}"),
        ("p --toolchain gcc", "is not llvm, llvm-VERSION or a file"),
        ("p --toolchain llvm-9", "in version 9 (15 or later), and PATH has:"),
        ("p --toolchain llvm --objective operations", "objective is time or size"),
        ("p --toolchain llvm --passes hole", "did you mean `whole`?"),
        ("p --toolchain llvm --virtual static", "cannot be used with"),
        ("p --toolchain llvm --algorithm graph", "only ACME's own passes"),
        ("sample.iloc --toolchain llvm", "cannot compile sample.iloc"),
        ("bad.c --toolchain llvm", "bad.c:1:11"),
        ("clock.c --toolchain sed.toml", "does not do the same twice"),
    ] {
        desk.drive(&format!("search {arguments}")).failure().stdout("").stderr(contains(message));
    }
}
