//! `--algorithm graph`, its plans, and the cap on growth.

use super::{Desk, number, text};
use predicates::str::contains;
use serde_json::json;
use std::collections::HashSet;

#[test]
fn the_plan_replays_byte_for_byte_and_its_scores_are_real() {
    let desk = Desk::new();
    let report = desk.search("out", "--max-evals 120");
    assert!(report["notes"].to_string().contains("auto chose graph"));
    assert_eq!(report["warnings"], json!([]));
    assert!(number(&report["best"]) < number(&report["standard"]));
    assert_eq!(number(&report["best"]), desk.operations("cat out/best.iloc"));
    let best = desk.read("out/best.iloc");
    assert_eq!(desk.shell("acme-drive apply out/best.plan sample.iloc"), best);
    assert_eq!(desk.shell(&format!("acme-drive apply '{}' < sample.iloc", text(&report["sequence"]))), best);
    assert_eq!(desk.shell(&format!("< sample.iloc {}", text(&report["pipeline"]))), best);

    let log = desk.log("out");
    assert_eq!(report["evaluations"], 120);
    assert_eq!(log.iter().map(|entry| text(&entry["sequence"])).collect::<HashSet<_>>().len(), 120);
    assert_eq!(log.iter().map(|entry| number(&entry["score"])).min(), report["found"].as_u64());
    for entry in log.iter().step_by(17) {
        assert_eq!(number(&entry["score"]), desk.operations_after(entry), "{entry}");
    }
}

#[test]
fn neither_threads_nor_eviction_nor_the_engine_change_the_search() {
    let desk = Desk::new();
    let search = |variant: &str| {
        let out = format!("out{}", variant.replace(' ', ""));
        desk.search(&out, &format!("--algorithm graph {variant}"));
        (desk.log(&out), desk.read(&format!("{out}/best.iloc")))
    };
    let usual = search("--max-evals 60 --jobs 1");
    for variant in ["--jobs 3", "--memory-limit 200KB", "--virtual off"] {
        assert!(search(&format!("--max-evals 60 {variant}")) == usual, "{variant}");
    }
    assert!(search("--max-evals 60 --seed 2").0 != usual.0);
    let few = "--max-evals 10 --passes inline,deadproc,unroll,sccp,dce";
    assert!(search(few) == search(&format!("{few} --engine pipe")));
}

#[test]
fn every_objective_and_mode_delivers_what_it_reports() {
    let desk = Desk::new();
    let variants = [
        "size",
        "cycles",
        "size,operations",
        "operations+9*size",
        "speed --virtual estimate",
        "speed --virtual static",
    ];
    for (index, objective) in variants.iter().enumerate() {
        let out = format!("out{index}");
        let report = desk.search(&out, &format!("--algorithm graph --max-evals 25 --objective {objective}"));
        assert_eq!(report["warnings"], json!([]), "{objective}");
        assert!(number(&report["best"]) < number(&report["standard"]), "{report}");
        if objective.starts_with("size") {
            assert_eq!(number(&report["best"]), desk.size(&format!("{out}/best.iloc")));
        }
    }
}

#[test]
fn only_the_passes_given_are_used() {
    let desk = Desk::new();
    let report = desk.search("out", "--algorithm graph --passes ps --max-evals 30");
    let filters: HashSet<_> =
        text(&report["pipeline"]).split(" | ").filter_map(|step| step.split(' ').next()).collect();
    assert!(filters.contains("coalesce") && filters.is_subset(&["peel", "coalesce"].into()), "{report}");
    assert!(
        text(&desk.search("few", "--algorithm graph --passes n --max-evals 900")["ending"]).contains("every sequence")
    );
}

#[test]
fn growth_stays_under_the_cap() {
    let desk = Desk::new();
    desk.write(
        "hash.c",
        "int main(int n, char **v) { unsigned h = 1; for (int i = 0; i < 999 * n; i++) h = h * h + (h >> 3 ^ i); return !h; }",
    );
    desk.shell("iloc-cc hash.c > sample.iloc");
    let unoptimized = desk.size("sample.iloc");
    let spaces = [
        ("graph --passes rotate,unroll,offsets,coalesce,dvnt,peephole,dce --max-evals 100", "", 2.0),
        ("hill --passes rotate,unroll,coalesce,dvnt,peephole --length 5 --max-evals 150", "--max-growth 1.2", 1.2),
    ];
    for (index, (space, flag, growth)) in spaces.into_iter().enumerate() {
        let [capped, free] = [("capped", flag), ("free", "--max-growth inf")].map(|(name, flag)| {
            let out = format!("{name}{index}");
            let best = number(&desk.search(&out, &format!("--algorithm {space} {flag}"))["best"]);
            (best, desk.size(&format!("{out}/best.iloc")) as f64 / unoptimized as f64)
        });
        assert!(capped.1 <= growth && free.1 > growth && free.0 < capped.0, "{space}: {capped:?} {free:?}");
    }
    desk.drive("search sample.iloc --max-growth 0.5").failure().stderr(contains("at least 1"));
}

#[test]
fn a_second_search_starts_from_the_best_plan_and_repeats_none() {
    let desk = Desk::new();
    let first = desk.search("out", "--max-evals 40");
    let earlier = desk.log("out");
    let second = desk.search("out", "--max-evals 40");
    assert_eq!((number(&second["reused"]), number(&second["evaluations"])), (40, 40));
    assert!(number(&second["found"]) <= number(&first["found"]));
    assert!(desk.log("out").iter().all(|entry| !earlier.contains(entry)));
}

#[test]
fn a_plan_can_be_explained_and_minimized() {
    let desk = Desk::new();
    desk.write("my.plan", "\u{feff}deadproc\r\n{\r\n  tally: dvnt,clean,clean,coalesce;\r\n  *: coalesce\r\n}");
    desk.drive("apply my.plan sample.iloc --explain --diff").success().stderr(contains("\ndvnt on tally "));
    let minimal = desk.json("minimize my.plan sample.iloc --json");
    assert_eq!(number(&minimal["score"]), desk.operations("acme-drive apply my.plan sample.iloc"));
    assert!(
        !text(&minimal["sequence"]).contains("deadproc") && text(&minimal["sequence"]).contains("tally: dvnt"),
        "{minimal}"
    );
}

#[test]
fn a_plan_for_another_program_is_refused() {
    let desk = Desk::new();
    desk.drive("apply {other:dce} sample.iloc").failure().stdout("").stderr(contains("no procedure named `other`"));
    desk.drive("apply weigh=9:1 sample.iloc").failure().stdout("").stderr(contains("for another program"));
    desk.drive("isolate {other:dce} sample.iloc").failure().stderr(contains("does not fit"));
    desk.write("bad.plan", "dce\n{main: dce,pel}");
    desk.drive("apply bad.plan sample.iloc").failure().stdout("").stderr(contains("bad.plan:2:12: no pass is called"));
}
