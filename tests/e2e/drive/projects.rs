use super::{Desk, SAMPLE_C, number};
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

const QUICK: &str = "--max-evals 10 --length 3 --passes sodx";

fn c_main(body: &str) -> String {
    let headers = ["stdio", "stdlib", "string", "time"].map(|name| format!("#include <{name}.h>\n")).concat();
    format!("{headers}int main(int argc, char **argv) {{ {body} }}\n")
}

#[test]
fn a_project_delivers_three_verified_files_and_its_training_runs_add_up() {
    let desk = Desk::new();
    desk.write("p/src/sample.c", SAMPLE_C);
    desk.write(
        "p/acme.toml",
        "[[train]]\nargs = ['3']\n[[train]]\nargs = ['5']\n[[test]]\nname = 'big'\nargs = ['90']",
    );
    let report = desk.json("search p --out p/out --json --max-evals 40");
    assert_eq!(report["warnings"], json!([]));
    let runs = report["runs"].as_array().unwrap();
    assert_eq!(runs.iter().map(|run| &run["name"]).collect::<Vec<_>>(), ["train", "train 2", "big"]);
    for key in ["unoptimized", "best"] {
        assert_eq!(number(&report[key]), number(&runs[0][key]) + number(&runs[1][key]));
    }
    let expected = desk.shell("iloc-run sample.iloc -- 7");
    for delivered in ["p/out/best 7", "iloc-run p/out/best.iloc -- 7", "cc p/out/best.c -lm -o again && ./again 7"] {
        assert_eq!(desk.shell(delivered), expected);
    }
    // The results now lie among the sources, and are not taken for any.
    assert_eq!(desk.json("search p --out p/out --json --no-native --max-evals 1")["reused"], 40);
}

#[test]
fn a_program_alters_only_copies() {
    let desk = Desk::new();
    let spoil = r#"for (int i = 0; i < argc; i++) {
        FILE *file = fopen(i ? argv[i] : "linked", "r+");
        if (!file || getc(file) != 'k') return 1;
        rewind(file), fputs("spoilt", file), fclose(file);
    }"#;
    desk.write("p/spoil.c", c_main(spoil));
    let originals = ["p/named", "p/absolute", "above", "target"];
    originals.iter().for_each(|name| desk.write(name, "kept"));
    std::os::unix::fs::symlink("../target", desk.path("p/linked")).unwrap();
    let args = json!(["named", desk.path("p/absolute"), "../above"]);
    desk.write("p/acme.toml", format!("[[train]]\nargs = {args}\noutputs = ['linked']\nstatus = 0"));
    desk.drive(&format!("search p {QUICK} --no-native")).success();
    assert_eq!(originals.map(|name| desk.read(name)), ["kept"; 4]);
}

#[test]
fn a_single_file_takes_its_input_from_flags_or_its_header() {
    let desk = Desk::new();
    desk.write("count.c", c_main("int n = 0; while (getchar() != EOF) n++; return n != 3;"));
    desk.write("three", "abc");
    assert_eq!(desk.json(&format!("search count.c {QUICK} --json --no-native --stdin three"))["warnings"], json!([]));
    let warnings = |input| desk.shell(&format!("acme-drive search count.c {QUICK} --no-native 2>&1 < {input}"));
    desk.shell(&format!("cat three | acme-drive search count.c {QUICK} --no-native 2>&1 | (! grep warning)"));
    assert_eq!(["three", "/dev/null"].map(|input| warnings(input).contains("exits with status 1")), [false, true]);

    let countdown = "loadI 1024 => r1\nload r1 => r2\nL1: subI r2, 1 => r2\ncbr r2 -> L1, L2\nL2: output 1024\nhalt\n";
    desk.write("down.i", format!("//SIM INPUT: -i 1024 10\n{countdown}"));
    for (flags, count) in [("", 24), ("-i 1024 100 -i 8 -1", 204)] {
        let report = desk.json(&format!("search down.i {QUICK} --json {flags}"));
        assert_eq!((number(&report["unoptimized"]), &report["warnings"]), (count, &json!([])));
    }
}

#[test]
fn time_and_explain_give_the_program_redirected_input_too() {
    let desk = Desk::new();
    desk.write("empty.c", c_main("return getchar() == EOF;"));
    desk.write("some", "abc");
    assert!(!desk.shell("acme-drive apply dce empty.c --explain < some 2>&1 >/dev/null").contains("warning"));
    // `true` does as the program does only if that has input.
    desk.shell("acme-drive time /bin/true empty.c --seconds 0 < some");
    desk.drive("time /bin/true empty.c --seconds 0").failure().stderr(contains("exit status"));
}

#[test]
fn output_that_varies_is_shown_with_the_remedy() {
    let desk = Desk::new();
    desk.write("clock.c", c_main(r#"printf("same\nnow %ld\n", (long)time(0));"#));
    let complaint = contains("- now ").and(contains("+ now ")).and(contains("--ignore")).and(contains("- same").not());
    desk.drive("search clock.c").failure().stdout("").stderr(complaint);
    desk.drive(&format!("search clock.c {QUICK} --no-native --ignore ^now")).success();
}

#[test]
fn a_program_that_cannot_be_run_gets_a_clear_message() {
    let desk = Desk::new();
    for (body, flags, complaint) in [
        ("return nonsense;", "", "bad.c:5:"),
        ("return 1 / (argc - 1);", "", "division by zero"),
        ("abort();", "", "before any optimization"),
        ("for (volatile int i;; i = 1);", "--run-seconds 0.1", "time limit"),
        ("for (;;) memset(malloc(1 << 20), 1, 1 << 20);", "--run-memory 50MB", "memory limit"),
        ("return 0;", "--compare result", "does not write result"),
    ] {
        desk.write("bad.c", c_main(body));
        desk.drive(&format!("search bad.c {flags}")).failure().stdout("").stderr(contains(complaint));
    }
}

#[test]
fn init_reads_a_compilation_database() {
    let desk = Desk::new();
    desk.write("p/src/main.c", "#include \"answer.h\"\nint main(void) { return ANSWER - sizeof WORDS; }");
    desk.write("p/include/answer.h", "#define ANSWER 4");
    desk.write("p/src/unbuilt.c", "not C");
    let command = r#"cc -O3 -I ../include "-DWORDS=\"a b\"" -MD -o main.o -c ../src/main.c"#;
    let entry = json!([{"directory": desk.path("p/build"), "file": "../src/main.c", "command": command}]);
    desk.write("p/build/compile_commands.json", entry.to_string());
    desk.drive("init p").success();
    assert_eq!(desk.json(&format!("search p {QUICK} --json --no-native"))["warnings"], json!([]));
    desk.write("p/acme.toml", "source = []");
    desk.drive("init p").failure().stderr(contains("exists"));
    desk.drive("search p").failure().stderr(contains("acme.toml:1:1").and(contains("did you mean `sources`?")));
}

#[test]
fn results_never_replace_a_source() {
    let desk = Desk::new();
    desk.write("best.c", SAMPLE_C);
    desk.drive("search best.c --out .").failure().stderr(contains("would replace"));
    desk.drive("search best.c --log best.c").failure().stderr(contains("overwritten"));
    desk.drive("search best.c --stats best.c").failure().stderr(contains("overwritten"));
    assert_eq!(desk.read("best.c"), SAMPLE_C);
}

#[test]
fn a_long_run_is_counted_natively_if_there_is_a_compiler() {
    let desk = Desk::new();
    desk.write("script", "#!/bin/sh\ntouch compiled; exec cc \"$@\"");
    desk.shell("install script spy");
    let [native, interpreted] = ["./spy", "./missing"].map(|compiler| {
        let search = "acme-drive search sample.iloc --passes pxos --length 3 --max-evals 20 --no-native --json";
        desk.shell(&format!("rm -rf acme-out; ACME_CC={compiler} {search} -- 400000"))
    });
    assert!(desk.path("compiled").exists());
    assert_eq!(native, interpreted);
}

#[test]
fn an_argument_may_name_a_file_from_the_current_folder() {
    let desk = Desk::new();
    desk.write("p/open.c", c_main(r#"return !fopen(argv[1], "r");"#));
    desk.write("p/data/in", "");
    assert_eq!(desk.json(&format!("search p {QUICK} --json --no-native -- p/data/in"))["warnings"], json!([]));
}

#[test]
fn a_program_of_several_files_needs_no_manifest() {
    let desk = Desk::new();
    desk.write(
        "app/src/main.c",
        "#include <stdio.h>\n#include <lib/twice.h>\nint main() { printf(\"%d\", twice(21)); }",
    );
    desk.write("app/src/twice.c", "#include \"twice.h\"\nint twice(int n) { return 2 * n; }");
    desk.write("app/include/lib/twice.h", "int twice(int);");
    desk.write("app/compat/stdio.h", "#error this is for another system");
    assert_eq!(desk.shell("acme-drive apply dce app | iloc-run"), "42");
    let files = "app/src/*.c -I app/include -I app/include/lib";
    assert_eq!(desk.shell(&format!("acme-drive search {files} --max-evals 5 --out out >&2 && out/best")), "42");
    desk.drive("report out").success().stderr("");
    assert_eq!(desk.shell("acme-drive init app && acme-drive apply dce app | iloc-run"), "42");

    desk.drive("search app/src/main.c 100").failure().stderr(predicates::str::contains("arguments go after `--`"));
    desk.drive("search app app/src/main.c").failure().stderr(predicates::str::contains("not both"));
}

#[test]
fn compiler_flags_go_to_the_compiler_until_the_two_dashes() {
    let desk = Desk::new();
    desk.write("p/a.c", c_main(r#"printf("%ld %d %s", __STDC_VERSION__, (char)-1 + EXTRA, argv[1]);"#));
    desk.write("extra.h", "#define EXTRA 1");
    let flags = "-std=c99 -funsigned-char -Wall -g -L. -U X -include extra.h --cflag -fwrapv -O2";
    desk.drive(&format!("search p {QUICK} {flags} -o out -- -fx"))
        .success()
        .stderr(contains("ACME does the optimizing"));
    assert_eq!(desk.shell("out/best -fx"), "199901 256 -fx");
    desk.drive("report out").success().stderr("");
    assert_eq!(
        desk.shell(&format!("acme-drive apply dce {flags} p -o a.iloc && iloc-run a.iloc -- y")),
        "199901 256 y"
    );
    desk.drive("init p -fwrapv").failure().stderr(contains("--cflag").not());
    desk.drive("apply dce p -o p/a.c").failure().stderr(contains("a source file's name"));
}

#[test]
fn the_summary_ends_with_the_warnings() {
    let desk = Desk::new();
    desk.write("usage.c", c_main(r#"fputs("usage: a FILE", stderr); return 2;"#));
    let summary = desk.shell(&format!("acme-drive search usage.c {QUICK} --no-native"));
    assert!(summary.lines().last().unwrap().contains("exits with status 2"), "{summary}");
}

#[test]
fn a_first_try_at_a_project_is_shown_the_way() {
    let desk = Desk::new();
    desk.write("p/src/main.c", "#include \"answer.h\"\nint main(void) { return ANSWER; }");
    desk.write("p/include/answer.h", "#define ANSWER 0");
    desk.write("p/Makefile", "CFLAGS = -Iinclude\n");
    desk.drive("search p/Makefile").failure().stderr(contains("is not C (.c)").and(contains("Makefile:1:")));
    desk.drive("search /bin/true").failure().stderr(contains("is not C (.c)").and(contains("ELF").not()));
    desk.drive("init p").success().stderr(contains("Did not read Makefile"));
    desk.drive("search p/src/main.c").failure().stderr(contains("p/acme.toml is not read").and(contains("-I DIR")));
    desk.write("p/acme.toml", "libraries = ['-lm']");
    desk.drive(&format!("search p {QUICK} --no-native")).success();
}

#[test]
fn each_language_of_a_mixed_project_gets_its_own_flags() {
    let desk = Desk::new();
    desk.write("q.f90", "integer cf\nprint *, cf()\nend\n");
    desk.write("m.c", "int cf_(void) { return K; }");
    desk.write("inc/k.h", "#define K 3");
    let flags = "-include inc/k.h -isystem inc -idirafter inc -ansi -fno-strict-aliasing -fbackslash";
    let report = desk.json(&format!("search q.f90 m.c {flags} {QUICK} --json"));
    assert!(report["native_time"].is_object(), "{report}");
    desk.drive(&format!("search q.f90 m.c {flags} --toolchain llvm --objective size --max-evals 1")).success();
    desk.shell("iloc-cc -fno-strict-aliasing q.f90");
}

#[test]
fn a_flag_finds_its_header_where_the_compiler_would() {
    let desk = Desk::new();
    desk.write("d/main.c", "int main(void) { return (int8_t)K; }");
    desk.write("inc/k.h", "#define K 0");
    desk.drive("apply dce d -include stdint.h -I inc -include k.h -static -g1").success();
    desk.shell(&format!("cd d; acme-drive search main.c -include stdint.h -include ../inc/k.h {QUICK} --no-native"));
    desk.drive("report d/acme-out/main").success().stderr("");
    desk.drive("search d -nostdinc").failure().stderr(contains("--cflag"));
}

#[test]
fn a_library_is_found_in_the_folder_of_its_flag_or_the_search_fails() {
    let desk = Desk::new();
    desk.write("foo.c", "int foo(int n) { return n + 40; }");
    desk.write("p/u.c", c_main(r#"int foo(int); printf("%d", foo(2));"#));
    desk.write("p/acme.toml", "flags = ['-Llib']\nlibraries = ['foo']");
    desk.shell("mkdir p/lib; cc -shared -fPIC foo.c -o p/lib/libfoo.so");
    let llvm = "--toolchain llvm --objective size --max-evals 1";
    for (program, how) in [("p", QUICK), ("p/u.c -L p/lib -lfoo", llvm)] {
        assert_eq!(desk.json(&format!("search {program} {how} -o out --json"))["warnings"], json!([]));
        assert_eq!(desk.shell("LD_LIBRARY_PATH=p/lib out/best"), "42");
    }
    desk.drive(&format!("search p/u.c -Wl,-Lp/lib -lfoo {llvm}")).failure().stderr(contains("loader could not start"));
}

#[test]
fn iloc_replaces_only_iloc() {
    let desk = Desk::new();
    desk.write("a.c", c_main(""));
    for (name, text) in [("k.h", "#define K 3\n"), ("notes", "// Only a comment\n"), ("acme.toml", "name = 'a'\n")] {
        desk.write(name, text);
        desk.drive(&format!("apply dce a.c -o {name}")).failure().stderr(contains("overwritten"));
        desk.shell(&format!("! iloc-cc a.c -o {name}"));
        assert_eq!(desk.read(name), text);
    }
    desk.drive("apply dce a.c -o y.cpp").failure();
    desk.write("block.i", "loadI 1 => r1\n");
    desk.shell("acme-drive apply dce a.c -o block.i && iloc-cc a.c -o sample.iloc");
}

#[test]
fn replacing_a_better_winner_or_another_programs_is_told() {
    let desk = Desk::new();
    let search = |args: &str| desk.drive(&format!("search {args} --no-native --json")).success();
    desk.write("a/main.c", SAMPLE_C);
    desk.write("b/main.c", c_main(""));
    search(&format!("a/main.c {QUICK}")).stderr(contains("replaced").not());
    let best = desk.operations("cat acme-out/main/best.iloc");
    let worse = search("a/main.c --passes d --length 1").stdout(contains("replaced").not());
    let told = String::from_utf8(worse.stderr(contains("a better winner")).get_output().stderr.clone()).unwrap();
    desk.shell(told.lines().find(|line| line.starts_with("  cd ")).unwrap());
    assert!(desk.operations("cat acme-out/main/best.iloc") <= best);
    search(&format!("b/main.c {QUICK}")).stderr(contains("another program's winner"));

    let long = "x".repeat(60);
    desk.write(&format!("{long}.c"), c_main(""));
    search(&format!("{long}.c {QUICK} --objective size"));
    assert!(desk.path(&format!("acme-out/{long}-size")).exists());
}
