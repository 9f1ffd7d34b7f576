use super::{Desk, number, text};
use predicates::prelude::PredicateBooleanExt;
use predicates::str::contains;
use std::collections::HashSet;

#[test]
fn the_figures_are_those_of_real_runs() {
    let desk = Desk::new();
    let report = desk.search("out", "--length 10 --max-evals 300");
    assert_eq!(number(&report["unoptimized"]), desk.operations("cat sample.iloc"));
    assert_eq!(number(&report["standard"]), desk.operations("acme-drive apply @standard sample.iloc"));
    assert_eq!(number(&report["best"]), desk.operations("cat out/best.iloc"));
    assert!(number(&report["best"]) <= number(&report["standard"]).min(number(&report["found"])));
    assert_eq!(desk.read("out/best.iloc"), desk.shell(&format!("< sample.iloc {}", text(&report["pipeline"]))));

    let log = desk.log("out");
    assert_eq!(log.iter().map(|entry| text(&entry["sequence"])).collect::<HashSet<_>>().len(), 300);
    assert_eq!(report["evaluations"], 300);
    assert!(number(&report["executions"]) < 30, "{report}");
    assert_eq!(log.iter().map(|entry| number(&entry["score"])).min(), report["found"].as_u64());
    for entry in log.iter().step_by(60) {
        let real = desk.operations_after(entry);
        assert_eq!(number(&entry["score"]), real, "{entry}");
    }
}

#[test]
fn neither_threads_nor_eviction_change_the_search() {
    let desk = Desk::new();
    let variants = ["--jobs 1", "--jobs 3", "--jobs 2 --memory-limit 300KB", "--jobs 2 --memory-limit 1"];
    for mode in ["exact", "discard"] {
        let results = variants.map(|variant| {
            let out = format!("{mode}{}", variant.replace(' ', ""));
            desk.search(&out, &format!("--max-evals 120 --algorithm hill --virtual {mode} --stats stats {variant}"));
            assert_eq!(desk.read("stats").contains("\"evictions\":0"), !variant.contains("memory"), "{variant}");
            (desk.log(&out), desk.read(&format!("{out}/best.iloc")))
        });
        assert!(results.iter().all(|result| *result == results[0]), "{mode}");
    }
}

#[test]
fn the_engines_agree_in_every_mode() {
    let desk = Desk::new();
    for mode in ["exact", "estimate", "discard", "static", "off"] {
        let [memo, pipe] = ["memo", "pipe"].map(|engine| {
            let out = format!("{mode}-{engine}");
            let space = "--algorithm random --passes pcxsn --length 4 --max-evals 8";
            let report = desk.search(&out, &format!("{space} --virtual {mode} --engine {engine}"));
            assert_eq!(report["verified"], mode != "static");
            assert_eq!(report["executions"] == 0, mode == "static");
            (report["best"].clone(), desk.log(&out), desk.read(&format!("{out}/best.iloc")))
        });
        assert_eq!(memo, pipe, "{mode}");
    }
    assert_eq!(desk.log("exact-memo"), desk.log("off-memo"));
}

#[test]
fn module_passes_score_the_same_anywhere_in_either_engine_and_in_little_memory() {
    let desk = Desk::new();
    let space =
        "--algorithm random --passes deadproc,inline,ipcp,peel,sccp,dce --length 5 --max-evals 8 --max-growth inf";
    for mode in ["exact", "estimate", "discard", "static", "off"] {
        let [memo, pipe, small] = ["--engine=memo", "--engine=pipe", "--memory-limit=1"].map(|variant| {
            let out = format!("{mode}{variant}");
            let report = desk.search(&out, &format!("{space} --virtual {mode} {variant}"));
            assert_eq!(report["warnings"], serde_json::json!([]), "{out}");
            (desk.log(&out), desk.read(&format!("{out}/best.iloc")))
        });
        assert!(memo == pipe && memo == small, "{mode}");
    }
    for entry in desk.log("exact--engine=memo") {
        let real = desk.operations_after(&entry);
        assert_eq!(number(&entry["score"]), real, "{entry}");
    }
    assert_eq!(desk.log("exact--engine=memo"), desk.log("off--engine=memo"));
}

#[test]
fn a_module_pass_runs_once_on_each_module() {
    let desk = Desk::new();
    let report = desk.search("out", "--passes deadproc,dce --length 8 --algorithm random --jobs 1 --stats stats");
    let stats: serde_json::Value = serde_json::from_str(&desk.read("stats")).unwrap();
    assert_eq!(report["evaluations"], 256);
    assert!((1..10).contains(&number(&stats["memo"]["module_passes_run"])), "{stats}");
}

#[test]
fn each_objective_scores_the_same_counted_or_run() {
    let desk = Desk::new();
    let objectives = ["cycles", "transitions", "operations --weights mult=9", "operations+0.5*size", "size,operations"];
    let mut scores = HashSet::new();
    for (index, objective) in objectives.iter().enumerate() {
        let [exact, off] = ["exact", "off"].map(|mode| {
            let out = format!("{mode}{index}");
            let space = "--passes pxos --length 2 --max-evals 4";
            let report = desk.search(&out, &format!("{space} --objective {objective} --virtual {mode}"));
            assert_eq!(report["warnings"], serde_json::json!([]));
            scores.insert(number(&report["unoptimized"]));
            desk.log(&out)
        });
        assert_eq!(exact, off, "{objective}");
    }
    assert_eq!(scores.len(), objectives.len());
}

#[test]
fn a_size_search_shrinks_code_that_never_runs() {
    let desk = Desk::new();
    let report = desk.search("out", "--objective size --max-evals 100");
    assert_eq!(number(&report["unoptimized"]), desk.size("sample.iloc"));
    assert_eq!(number(&report["best"]), desk.size("out/best.iloc"));
}

#[test]
fn only_restricted_passes_can_do_worse_than_the_standard() {
    let desk = Desk::new();
    let short = desk.search("short", "--length 1");
    assert!(number(&short["found"]) > number(&short["standard"]));
    assert!(number(&short["best"]) <= number(&short["standard"]));
    let restricted = desk.search("restricted", "--passes pn --length 3 --algorithm hill --max-evals 100");
    assert_eq!(restricted["evaluations"], 8);
    assert!(number(&restricted["best"]) > number(&restricted["standard"]));
    assert!(text(&restricted["sequence"]).split(',').all(|pass| ["peel", "clean", ""].contains(&pass)));
}

#[test]
fn an_execution_percentage_narrows_the_search_but_not_the_report() {
    let desk = Desk::new();
    let report = desk.search("out", "--execution-percent 50 --length 10 --max-evals 50");
    assert!(report["notes"].to_string().contains("hottest 1 of 4"), "{report}");
    assert!(desk.log("out").iter().any(|entry| number(&entry["score"]) < number(&report["found"])));
    assert_eq!(number(&report["best"]), desk.operations("cat out/best.iloc"));
}

#[test]
fn bad_options_are_refused_before_any_work() {
    let desk = Desk::new();
    for (options, complaint) in [
        ("--length 0", "length"),
        ("--execution-percent 101", "percentage"),
        ("--objective sise", "did you mean `size`?"),
        ("--objective time", "--toolchain llvm"),
        ("--weights nosuch=2", "nosuch"),
        ("--memory-limit lots", "not a size"),
        ("--population 4 --elite 4", "elite"),
    ] {
        desk.drive(&format!("search sample.iloc {options}")).failure().stdout("").stderr(contains(complaint));
    }
    assert!(!desk.path("acme-out").exists());
}

#[test]
fn orders_that_converge_cost_no_passes() {
    let desk = Desk::new();
    let report = desk.search("out", "--passes dn --length 9 --algorithm random --max-evals 600 --jobs 1 --stats stats");
    let stats: serde_json::Value = serde_json::from_str(&desk.read("stats")).unwrap();
    assert_eq!(report["evaluations"], 512);
    assert!(number(&stats["memo"]["passes_run"]) < 200, "{stats}");
}

#[test]
fn counts_that_cannot_be_kept_are_renewed_by_a_run() {
    let desk = Desk::new();
    let report = desk.search("out", "--passes p --length 40 -- 100");
    assert_eq!(report["settled_without_running"], 0);
    let real = format!("acme-drive apply {} sample.iloc | iloc-run -- 100 2>&1 >/dev/null", "p".repeat(40));
    assert!(desk.shell(&real).replace(',', "").contains(&report["found"].to_string()), "{report}");
}

#[test]
fn no_objective_silently_replaces_the_winner_of_another() {
    let desk = Desk::new();
    let search = |flags| desk.json(&format!("search sample.iloc --passes sd --length 2 --no-native --json {flags}"));
    search("");
    assert!(!search("--objective size")["notes"].to_string().contains("replaces"));
    assert!(desk.path("acme-out/sample/best.iloc").exists() && desk.path("acme-out/sample-size/best.iloc").exists());
    assert!(search("--weights mult=9")["notes"].to_string().contains("replaces the winner for `operations`"));
}

#[test]
fn a_mistyped_register_is_pointed_out_even_if_it_breaks_the_run() {
    let desk = Desk::new();
    desk.write("typo.i", "loadI 6 => r6\ndiv r6, r66 => r1\nwrite r1\n");
    desk.drive("search typo.i --dialect rice506").failure().stderr(contains("warning: typo.i:2:9: `r66` is read"));
}

#[test]
fn a_block_that_outgrows_the_412_simulator_says_so() {
    let desk = Desk::new();
    desk.write("block.i", "loadI 0 => r0\nload r0 => r1\nloadI 6 => r2\nadd r1, r2 => r3\nstore r3 => r0\noutput 0\n");
    let search = |flags| desk.drive(&format!("search block.i --no-native --max-evals 50 {flags}")).success();
    search("").stderr(contains("needs the Rice 506 simulator").and(contains("--passes lvn,dse,dce")));
    search("--passes lvn,dse,dce").stderr(contains("506").not());
    desk.shell("iloc-fmt --strict acme-out/block/best.iloc");
}

#[test]
fn arguments_for_a_course_program_are_pointed_to_standard_input() {
    let desk = Desk::new();
    desk.write("echo.i", "read => r1\nwrite r1\n");
    let advice = contains("no argument `5`; give it input on standard input, or with --stdin");
    desk.drive("search echo.i -- 5 2").failure().stderr(advice.and(contains("ARGS").not()));
}
