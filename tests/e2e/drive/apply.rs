use super::{Desk, SAMPLE_C, number, text};
use predicates::prelude::*;
use predicates::str::contains;

#[test]
fn apply_is_the_shell_pipeline() {
    let desk = Desk::new();
    let piped = desk.shell("sccp sample.iloc | dce | peel");
    desk.drive("apply sccp,dce,peel sample.iloc").success().stdout(piped.clone());
    assert_eq!(desk.shell("acme-drive apply cdp < sample.iloc"), piped);
    desk.drive("apply cdp sample.iloc --explain --diff").success().stdout(piped);
}

#[test]
fn explain_shows_the_count_of_a_real_run_after_each_pass() {
    let desk = Desk::new();
    let table = desk.shell("acme-drive apply peel,lcm,coalesce sample.iloc --explain 2>&1 >/dev/null");
    let counts = table.lines().skip(1).map(|row| row.split_whitespace().nth(2).unwrap().replace(',', ""));
    let pipelines = ["", "| peel", "| peel | lcm", "| peel | lcm | coalesce"];
    let real = pipelines.map(|passes| desk.operations(&format!("cat sample.iloc {passes}")).to_string());
    assert_eq!(counts.collect::<Vec<_>>(), real);
}

#[test]
fn diff_shows_what_each_pass_changed() {
    let desk = Desk::new();
    desk.write("dead.iloc", "loadI 1024 => r1\nloadI 7 => r2\nstore r1 => r1\noutput 1024\n");
    let changes = desk.shell("acme-drive apply dce,dce dead.iloc --diff 2>&1 >/dev/null");
    assert!(changes.lines().any(|line| line.starts_with('-') && line.contains(" 7 ")), "{changes}");
    assert!(changes.contains("pass 2, dce, changes nothing"), "{changes}");
}

#[test]
fn bad_input_is_named_and_prints_no_code() {
    let desk = Desk::new();
    desk.write("bad.iloc", "loadI 1 => r1\nad r1, r1 => r2\n");
    desk.drive("apply dce bad.iloc").failure().stdout("").stderr(contains("bad.iloc:2:1"));
    desk.drive("apply peephol sample.iloc").failure().stdout("").stderr(contains("did you mean `peephole`?"));
    desk.drive("apply dce missing.iloc").failure().stdout("").stderr(contains("missing.iloc"));
}

#[test]
fn minimize_keeps_the_score_and_only_passes_that_earn_it() {
    let desk = Desk::new();
    let result = desk.json("minimize mmmaxxoossddnn sample.iloc --json");
    let passes: Vec<&str> = text(&result["sequence"]).split(',').collect();
    let count = |passes: &[&str]| desk.operations(&format!("acme-drive apply '{}' sample.iloc", passes.join(",")));
    assert_eq!(count(&passes), number(&result["score"]));
    assert!(number(&result["score"]) <= count(&["mmmaxxoossddnn"]));
    for index in 0..passes.len() {
        assert!(count(&[&passes[..index], &passes[index + 1..]].concat()) > number(&result["score"]), "{passes:?}");
    }
}

#[test]
fn a_failed_pipeline_shows_only_its_first_failure() {
    let failure = Desk::new().drive("apply weigh=9:1,dce,clean sample.iloc").failure();
    failure.stderr(contains("for another program").and(contains("empty").not()));
}

#[test]
fn a_saved_plan_outlives_an_edit() {
    let desk = Desk::new();
    desk.search("out", "--max-evals 40");
    assert!(desk.read("out/best.plan").contains("weigh="));
    desk.write("names.plan", "{fill: peel; tally: sccp; *: dce}");
    desk.write("edited.c", SAMPLE_C.replace("fill", "load").replace("return sum;", "return sum > 9 ? sum : rounds;"));
    for plan in ["out/best.plan", "names.plan"] {
        let printed = desk.shell(&format!("acme-drive apply {plan} edited.c 2> said | iloc-run"));
        assert_eq!(printed, desk.shell("iloc-run sample.iloc"));
        let said = desk.read("said");
        assert!(said.contains("search again") && said.lines().count() == 1, "{said}");
    }
    assert_eq!(
        desk.shell("acme-drive apply names.plan edited.c"),
        desk.shell("acme-drive apply '{tally: sccp; *: dce}' edited.c")
    );
    desk.drive("minimize names.plan edited.c").success().stderr(contains("search again"));
}

#[test]
fn letters_that_look_like_a_name_are_spelled_out() {
    let desk = Desk::new();
    for (word, passes) in [("gvn", "awz,sccvn,clean"), ("dce,vrp", "sccvn,reassoc,peel"), ("pel", "peel,gcse,pre")] {
        desk.drive(&format!("apply {word} sample.iloc")).success().stderr(contains(passes));
    }
    for word in ["cdp", ":gvn", "gcse"] {
        desk.drive(&format!("apply {word} sample.iloc")).success().stderr("");
    }
}
