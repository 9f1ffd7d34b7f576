use super::faults::{WRONG_CONSTANT, desk_with};
use super::{Desk, number, text};
use acme_driver::enumerate::Space;
use predicates::str::contains;
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

impl Desk {
    pub(super) fn enumerate(&self, out: &str, args: &str) -> Value {
        self.json(&format!("enumerate sample.iloc --json --check 0 --out {out} {args}"))
    }

    pub(super) fn stored_space(&self, out: &str) -> Vec<u8> {
        std::fs::read(self.path(out).join("space.acme")).unwrap()
    }

    fn scores(&self, out: &str) -> BTreeMap<String, u64> {
        let space = Space::open(&self.path(out)).unwrap();
        let passes = space.about.passes.len() as u8;
        let extensions = |prefix: Vec<u8>| (0..passes).map(move |pass| [&prefix[..], &[pass]].concat());
        let all = (0..space.about.length)
            .fold(vec![vec![]], |prefixes, _| prefixes.into_iter().flat_map(extensions).collect());
        all.iter().map(|positions| (space.name(positions), space.score(positions).unwrap())).collect()
    }
}

#[test]
fn every_entry_is_what_a_search_scores() {
    let desk = Desk::new();
    let scorings = ["", "--objective 0.3*size+0.7*cycles", "--objective transitions", "--virtual estimate"];
    for (out, scoring) in ["a", "b", "c", "d"].into_iter().zip(scorings) {
        let space = format!("--passes plosn --length 4 {scoring}");
        let report = desk.enumerate(out, &space);
        desk.search(out, &format!("{space} --algorithm random --max-evals 625"));
        let searched =
            desk.log(out).into_iter().map(|entry| (text(&entry["sequence"]).into(), number(&entry["score"])));
        let scores = desk.scores(out);
        assert_eq!(scores, searched.collect(), "{scoring}");
        let (best, worst) = (*scores.values().min().unwrap(), *scores.values().max().unwrap());
        let bests = scores.values().filter(|&&score| score == best).count() as u64;
        let reported = ["sequences", "best", "worst", "best_count"].map(|key| number(&report[key]));
        assert_eq!(reported, [625, best, worst, bests]);
        assert_eq!(scores[text(&report["sequence"])], best);
    }
}

#[test]
fn the_best_is_what_its_pipeline_executes_and_states_are_far_fewer_than_sequences() {
    let desk = Desk::new();
    let report = desk.json("enumerate sample.iloc --passes osn --length 30 --check 5 --json");
    assert_eq!((number(&report["sequences"]), number(&report["checked"])), (3u64.pow(30), 7));
    assert!(number(&report["states"]) < 1000 && desk.stored_space("acme-out/sample").len() < 10_000);
    let best = desk.operations_after(&report);
    assert_eq!(report["best"], best);
}

#[test]
fn the_engine_and_the_threads_make_no_difference() {
    let desk = Desk::new();
    let ways = ["--jobs 1", "--jobs 3", "--engine pipe", "--virtual off"].map(|way| {
        desk.enumerate("out", &format!("--passes pos --length 2 {way}"));
        desk.scores("out")
    });
    assert!(ways.iter().all(|scores| *scores == ways[0]));
}

#[test]
fn a_killed_enumeration_resumes_and_a_finished_one_is_not_redone() {
    let desk = Desk::new();
    // The pass holds up the check at the end, by when there is a checkpoint on any machine.
    let slow = desk_with("peel", "while [ ! -e go ]; do sleep 0.05; done; exec \"$real\" \"$@\"");
    let command = "enumerate sample.iloc --passes plosn --length 5 --check 0 --out out --json";
    slow.kill_on_sign(command, "out/space.acme-unfinished");
    slow.write("go", "");
    slow.drive(command).success().stderr(contains("resuming"));
    assert!(!slow.path("out/space.acme-unfinished").exists());
    assert_eq!(slow.json(command)["states"], 0);
    desk.json(command);
    assert_eq!(slow.scores("out"), desk.scores("out"));
}

#[test]
fn an_interrupted_shard_goes_on_from_the_middle_of_a_procedure() {
    let desk = Desk::new();
    let command = |out| format!("enumerate sample.iloc --passes plosn --length 11 --jobs 1 --shard 2/3 --out {out}");
    let mut child = desk.drive_command(&command("out")).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("procedure 1 of")));
    desk.shell(&format!("kill -INT {}", child.id()));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    desk.drive(&command("out")).success().stderr(contains("resuming"));
    desk.drive(&command("fresh")).success();
    assert_eq!(desk.stored_space("out/shard-2-of-3"), desk.stored_space("fresh/shard-2-of-3"));
}

#[test]
fn the_check_catches_a_pass_that_breaks_the_program_or_scores_otherwise() {
    for (script, complaint) in [(WRONG_CONSTANT, "the output differs"), ("cat", "its score and tie-break are")] {
        let desk = desk_with("coalesce", script);
        desk.drive("enumerate sample.iloc --passes os --length 2 --out out").failure().stderr(contains(complaint));
        assert!(!desk.path("out/space.acme").exists());
    }
}

#[test]
fn a_space_too_large_is_refused_with_an_estimate() {
    let desk = Desk::new();
    let refused = |args: &str| desk.drive(&format!("enumerate sample.iloc --out out {args}")).failure().stdout("");
    refused("--passes @paper --length 15 --memory-limit 5MB").stderr(contains("states, which take about"));
    refused("--passes plosn --length 5 --max-states 50").stderr(contains("--max-states 50"));
    refused("--passes @paper --length 20").stderr(contains("1.2e24 sequences"));
    refused("--passes plosn --length 27 --engine pipe").stderr(contains("Try --length"));
    refused("--passes , --length 2").stderr(contains("names no pass"));
    refused("--passes os --choose 3").stderr(contains("cannot choose 3 of 2"));
    assert!(!desk.path("out/space.acme").exists());
}

#[test]
fn a_damaged_or_foreign_file_is_named_and_left_alone() {
    let desk = Desk::new();
    desk.enumerate("out", "--passes os --length 2");
    let mut damaged = desk.stored_space("out");
    damaged[40] ^= 1;
    for (contents, complaint) in [(damaged, "is damaged"), (b"notes".into(), "is no file that `enumerate` wrote")] {
        desk.write("out/space.acme", &contents);
        desk.drive("enumerate sample.iloc --passes os --length 2 --out out").failure().stderr(contains(complaint));
        assert_eq!(desk.stored_space("out"), contents);
    }
}

#[test]
fn the_passes_chosen_are_those_that_climbers_use_most() {
    let desk = Desk::new();
    let report = desk.enumerate("out", "--passes assertgen,renamer,coalesce,peephole --choose 2 --length 2 --climbs 9");
    assert_eq!(report["passes"], serde_json::json!(["peephole", "coalesce"]));
    assert_eq!(report["votes"].as_array().unwrap().iter().map(|vote| number(&vote[1])).sum::<u64>(), 18);
}
