use super::{Desk, number, text};
use predicates::str::contains;
use serde_json::Value;
use std::process::{Child, Stdio};
use std::time::Duration;

/// Starts a search that would go on for long, and waits until it has saved something.
fn start(desk: &Desk) -> Child {
    let mut command = desk.drive_command("search sample.iloc --out out --json --no-native --jobs 1 --time-limit 60");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let saved = |_: &u32| {
        std::thread::sleep(Duration::from_millis(100));
        desk.drive_command("db export out").output().unwrap().stdout.len() > 100
    };
    (0..600).find(saved);
    child
}

#[test]
fn a_second_search_goes_on_where_the_first_stopped() {
    let desk = Desk::new();
    let whole = desk.search("whole", "--algorithm genetic --max-evals 200");
    desk.search("parts", "--algorithm genetic --max-evals 80");
    let first = desk.log("parts");
    let second = desk.search("parts", "--algorithm genetic --max-evals 120");
    assert_eq!([first, desk.log("parts")].concat(), desk.log("whole"));
    assert_eq!((&second["reused"], &second["sequence"]), (&80.into(), &whole["sequence"]));
}

#[test]
fn a_stale_score_is_kept_but_never_reused() {
    let desk = Desk::new();
    let reused = |flags: &str| number(&desk.search("out", &format!("--passes sd --length 2 {flags}"))["reused"]);
    assert_eq!(["", "", "-- 21", "--objective size", "--virtual static"].map(reused), [0, 4, 0, 0, 0]);
    desk.write("sample.iloc", desk.read("sample.iloc").replace("54321", "54320"));
    assert_eq!(reused(""), 0);
    assert_eq!(desk.rows("out").len(), 20);
}

#[test]
fn an_interrupt_delivers_the_best_so_far() {
    let desk = Desk::new();
    let child = start(&desk);
    desk.shell(&format!("kill -INT {}", child.id()));
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(text(&report["ending"]).contains("stop"));
    assert_eq!(number(&report["best"]), desk.operations("cat out/best.iloc"));
    assert_eq!(desk.rows("out").len() as u64, number(&report["evaluations"]));
}

#[test]
fn a_killed_search_and_one_beside_it_keep_their_scores() {
    let desk = Desk::new();
    let mut child = start(&desk);
    desk.search("out", "--seed 2 --max-evals 50");
    child.kill().unwrap();
    child.wait().unwrap();
    let searches = desk.json("db out --json");
    assert_eq!((&searches[0]["finished"], &searches[1]["finished"]), (&false.into(), &true.into()));
    assert_eq!(searches[1]["evaluations"], 50);
    assert!(number(&desk.search("out", "--max-evals 1")["reused"]) >= number(&searches[0]["evaluations"]).max(1));
}

#[test]
fn a_database_that_cannot_grow_stops_the_search_and_stays_whole() {
    let desk = Desk::new();
    desk.search("out", "--max-evals 50");
    let limited = "trap '' XFSZ; ulimit -f 100; ! acme-drive search sample.iloc --out out --time-limit 60 2>&1";
    assert!(desk.shell(limited).contains("cannot write to the database"));
    assert!(desk.rows("out").len() >= 50);
}

#[test]
fn merging_twice_adds_nothing_and_exports_keep_names_as_text() {
    let desk = Desk::new();
    desk.search("a", "--max-evals 20 --length 10");
    desk.write("p/acme.toml", "name = '=1+1, \"x\"'\nsources = ['../sample.iloc']");
    desk.drive("search p --out b --max-evals 30 --length 10 --no-native").success();
    desk.drive("db merge all a b").success().stderr(contains("added 50"));
    desk.drive("db merge all b a all").success().stderr(contains("added 0"));
    assert_eq!(desk.search("all", "--max-evals 1 --length 10")["reused"], 30);
    let table = desk.shell("acme-drive db export b");
    assert_eq!(table.lines().count(), 31);
    assert!(table.contains(r#","'=1+1, ""x""",operations,"#), "{table}");
}

#[test]
fn a_file_that_is_no_database_is_left_alone() {
    let desk = Desk::new();
    desk.write("out/acme.db", "my notes, which are long enough to be taken for a header");
    desk.drive("search sample.iloc --out out").failure().stderr(contains("cannot open the database"));
    assert!(desk.read("out/acme.db").starts_with("my notes"));
}

#[test]
fn the_destination_is_found_from_above_and_listed_in_short_lines() {
    let desk = Desk::new();
    desk.drive("report .").failure().stderr(predicates::str::ends_with("that `search` wrote to\n"));
    desk.drive("search sample.iloc --max-evals 5 --no-native").success();
    desk.drive("report acme-out").success().stdout("acme-out/sample/report.html\n");
    let list = desk.shell("acme-drive db .");
    assert!(list.contains("a plan") && list.lines().all(|line| line.len() < 120), "{list}");
    desk.search("other", "--passes d --length 1");
    desk.drive("report .").failure().stderr(contains("./acme-out/sample, ./other"));
}
