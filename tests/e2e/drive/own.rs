//! Passes and objectives that a user adds in acme.toml.

use super::{Desk, number, text};
use predicates::str::contains;
use serde_json::{Value, json};
use std::time::{Duration, Instant};

/// A loop with a test in it, and an operation that only its author knows to be useless.
const PROGRAM: &str = "//@ iloc native
.proc main() -> i32
    loadI 0 => r_i
    loadI 0 => r_sum
loop:
    andI r_i, 3 => r_low
    cbr r_low -> detour, next
detour:
    jumpI -> add
add:
    add r_sum, r_i => r_sum
    andI r_sum, 1048575 => r_sum
next:
    addI r_i, 1 => r_i
    cmp_LTI r_i, 100 => r_more
    cbr r_more -> loop, done
done:
    andI r_sum, 127 => r_sum
    ret r_sum
.end
//@ end
";

fn project(tables: &str) -> Desk {
    let desk = Desk::new();
    desk.write("p/program.iloc", PROGRAM);
    desk.write("p/acme.toml", format!("sources = ['program.iloc']\n[[train]]\ninputs = []\nstatus = 38\n{tables}"));
    desk
}

fn search(desk: &Desk, args: &str) -> Value {
    desk.json(&format!("search p --json --no-native --out out --log out/log {args}"))
}

fn stored(desk: &Desk) -> Vec<String> {
    desk.rows("out").iter().map(|row| text(&row["sequence"]).to_owned()).collect()
}

const UNMASK: &str = "[passes.unmask]\ncommand = 'sh unmask.sh'\n";

#[test]
fn a_script_joins_every_search_and_runs_once_for_each_content() {
    let desk = project(UNMASK);
    desk.write("p/unmask.sh", "echo >> ../calls; grep -v 'andI.*1048575'");
    let report = search(&desk, "--algorithm random --passes unmask,clean --length 6 --jobs 1");
    assert_eq!((&report["evaluations"], &report["warnings"]), (&json!(64), &json!([])));
    assert!(desk.read("calls").len() < 16, "{}", desk.read("calls").len());
    assert!(text(&report["sequence"]).contains("unmask") && stored(&desk).len() == 64);
    assert_eq!(desk.shell(&format!("< p/program.iloc {}", text(&report["pipeline"]))), desk.read("out/best.iloc"));
    assert_eq!(desk.json("minimize unmask,dce,unmask p --json")["sequence"], "unmask");

    let graph = search(&desk, "--passes unmask,clean,peephole --max-evals 20");
    assert!(text(&graph["sequence"]).contains("unmask"), "{graph}");
    assert_eq!(desk.shell("acme-drive apply out/best.plan p"), desk.read("out/best.iloc"));

    assert!(number(&search(&desk, "--passes clean --max-evals 1")["reused"]) > 0);
    desk.write("p/unmask.sh", "cat");
    assert_eq!(search(&desk, "--passes clean --max-evals 1")["reused"], 0);
}

#[test]
fn eve_follows_a_change_to_the_graph_without_a_run() {
    // The first jump's block is skipped, under whatever names it has.
    let script = r"{ line[NR] = $0 } /^[^ ]*:/ { label = substr($1, 1, length($1) - 1) }
        /jumpI/ && !from { from = label; to = $3 }
        END { for (n = 1; n <= NR; n++) { if (line[n] ~ /cbr/) sub(from, to, line[n]); print line[n] } }";
    let desk = project("[passes.skip]\ncommand = ['awk', '-f', 'skip.awk']\n");
    desk.write("p/skip.awk", script);
    let report = search(&desk, "--passes skip --length 1 --virtual discard");
    assert_eq!((&report["settled_without_running"], &report["discarded"]), (&json!(1), &json!(0)));
    assert_eq!(number(&desk.log("out")[0]["score"]), number(&report["unoptimized"]) - 75);
    assert_eq!(desk.log("out")[0]["score"], report["best"]);
}

#[test]
fn a_pass_that_misbehaves_is_named_and_leaves_no_score() {
    for (command, complaint) in [
        ("echo oops >&2; exit 3", "the pass `bad` failed with status 3\noops"),
        ("kill -SEGV $$", "the pass `bad` crashed"),
        ("sleep 60", "the pass `bad` did not end within"),
        ("echo nonsense", "the pass `bad` failed: the output is not valid ILOC"),
        ("cat; echo // $$", "the pass `bad` gave different output"),
        ("sed s/127/1/", "after `bad`, on the run `train`"),
    ] {
        let seconds = if command.starts_with("sleep") { 0.3 } else { 30.0 };
        let desk = project(&format!("[passes.bad]\ncommand = '{command}'\nseconds = {seconds}\n"));
        for space in ["--passes bad,clean --length 2 --objective size", "--passes bad,clean --max-evals 9"] {
            let report = search(&desk, space);
            assert!(text(&report["warnings"][0]).starts_with(complaint), "{report}");
            assert_eq!(report["sequence"], "clean");
            assert!(stored(&desk).iter().all(|sequence| !sequence.contains("bad")), "{command}");
        }
        assert_eq!(desk.json("isolate clean,bad,dce p --json --out out")["pass"], "bad");
    }
}

#[test]
fn the_time_limit_cuts_a_hanging_pass_short_and_no_failure_is_stored() {
    for space in ["--algorithm hill --length 2", "--algorithm random --length 2 --virtual discard", "--algorithm graph"]
    {
        let (desk, started) = (project("[passes.stuck]\ncommand = 'sleep 100'\nseconds = 100\n"), Instant::now());
        let report = search(&desk, &format!("--passes stuck,clean --time-limit 3 {space}"));
        assert!(started.elapsed() < Duration::from_secs(50), "{space}");
        assert_eq!((&report["ending"], &report["discarded"]), (&json!("the time is up"), &json!(0)));
        assert!(text(&report["warnings"][0]).starts_with("the pass `stuck` was cut short"), "{report}");
        assert!(stored(&desk).iter().all(|sequence| !sequence.contains("stuck")), "{space}");
    }
}

const STEADY_AT_FIRST: &str = "echo >> ../calls; grep -v 1048575; [ $(wc -l < ../calls) -lt 3 ] || echo // $$";

#[test]
fn a_pass_is_not_blamed_for_one_before_it() {
    let desk = project("[passes.late]\ncommand = 'sh late.sh'\n[passes.sound]\ncommand = 'cat'\n");
    desk.write("p/late.sh", STEADY_AT_FIRST);
    let report = search(&desk, "--algorithm random --passes late,sound --length 2 --jobs 1");
    assert!(!report["warnings"].to_string().contains("`sound`"), "{report}");
    assert_eq!(stored(&desk), ["sound,sound"]);
}

#[test]
fn enumerate_stores_nothing_of_a_pass_that_proves_unsteady() {
    let desk = project("[passes.late]\ncommand = 'sh late.sh'\n");
    desk.write("p/late.sh", STEADY_AT_FIRST);
    let failure = desk.drive("enumerate p --passes late,peel --length 3 --out out").failure();
    failure.stderr(contains("the pass `late` gave different output"));
    assert!(!desk.path("out/space.acme").exists() && !desk.path("out/space.acme-unfinished").exists());
}

#[test]
fn a_pass_that_breaks_the_program_unseen_by_eve_is_named_at_delivery() {
    let desk = project("[passes.bad]\ncommand = 'grep -v andI.*127'\n");
    let report = search(&desk, "--passes bad,dce --length 1 --virtual estimate");
    assert!(report["warnings"].to_string().contains("after `bad`") && report["sequence"] != "bad", "{report}");
}

#[test]
fn every_algorithm_tries_a_pass_of_ones_own() {
    let desk = project("[passes.unmask]\ncommand = 'grep -v 1048575'\n");
    for algorithm in acme_search::Algorithm::choices() {
        desk.shell("rm -rf out");
        let report = search(&desk, &format!("--algorithm {algorithm} --passes unmask,clean --length 2 --max-evals 9"));
        assert!(text(&report["sequence"]).contains("unmask"), "{report}");
    }
}

#[test]
fn scores_from_before_a_pass_proved_unsteady_are_not_stored() {
    let desk = project("[passes.late]\ncommand = 'sh late.sh'\n");
    desk.write("p/late.sh", STEADY_AT_FIRST);
    let report = search(&desk, "--algorithm random --passes late,clean --length 3 --jobs 1");
    assert!(desk.log("out").iter().any(|entry| text(&entry["sequence"]).contains("late") && entry["score"].is_u64()));
    assert_eq!((stored(&desk), &report["sequence"]), (vec!["clean,clean,clean".to_owned()], &json!("clean")));
}

#[test]
fn enumerate_names_a_pass_that_fails_and_tries_it_again_next_time() {
    let desk = project("[passes.moody]\ncommand = '[ -d ../fine ] && cat'\n");
    let command = "enumerate p --passes moody,clean --length 2 --json --out out";
    let report = desk.json(command);
    assert!(number(&report["unscored"]) == 3 && report["warnings"].to_string().contains("`moody`"), "{report}");
    desk.write("fine/again", "");
    assert_eq!(desk.json(command)["unscored"], 0);
}

#[test]
fn a_command_can_be_the_objective() {
    let desk = project("[objectives.jumps]\ncommand = \"awk '/jumpI/ { n++ } END { print 0.1 + n / 10 }'\"\n");
    for space in ["--passes clean,peel --length 2", "--passes clean,peel --max-evals 9"] {
        let report = search(&desk, &format!("--objective 10*jumps {space}"));
        assert_eq!((&report["unoptimized"], &report["best"], &report["warnings"]), (&json!(2), &json!(1), &json!([])));
        // Both values round to zero.
        assert!(text(&search(&desk, &format!("--objective jumps {space}"))["sequence"]).contains("clean"));
        assert!(!desk.read("out/best.iloc").contains("jumpI"));
    }
    desk.drive("report out").success().stderr("");
}

#[test]
fn an_objective_that_misbehaves_is_named() {
    let desk = project("[objectives.words]\ncommand = 'echo many'\n[objectives.noise]\ncommand = 'echo $$'\n");
    desk.drive("search p --objective words").failure().stderr(contains("the objective `words` printed \"many\""));
    desk.drive("search p --objective words+noise").failure().stderr(contains("only one term"));
    let report = search(&desk, "--objective noise --max-evals 5");
    assert!(text(&report["warnings"][0]).contains("`noise` gave") && stored(&desk).is_empty(), "{report}");
}

#[test]
fn an_objective_that_is_noisy_only_on_candidates_does_not_win() {
    let desk = project("[objectives.fickle]\ncommand = 'grep -q jumpI && echo 99999999 || echo $$'\n");
    let report = search(&desk, "--objective fickle --passes clean,dce --length 1");
    assert!(report["best"] == 99_999_999 && report["warnings"].to_string().contains("different output"), "{report}");
    assert!(stored(&desk).is_empty());
}

#[test]
fn an_objective_s_failure_is_not_stored_as_a_discard() {
    let desk = project("[objectives.frail]\ncommand = 'grep -q jumpI && echo 9'\n");
    let report = search(&desk, "--objective operations+frail --virtual discard --passes clean,dce --length 1");
    assert!(text(&report["warnings"][0]).starts_with("the objective `frail` failed with status 1"), "{report}");
    assert_eq!(stored(&desk), ["dce"]);
}

#[test]
fn editing_a_script_whose_name_touches_an_operator_starts_afresh() {
    let desk = project("[passes.mine]\ncommand = 'sh mine.sh|clean'\n");
    for script in ["cat", "grep -v 1048575"] {
        desk.write("p/mine.sh", script);
        assert_eq!(search(&desk, "--passes mine,dce --length 1")["evaluations"], 2);
    }
}

#[test]
fn a_bad_table_is_refused() {
    for (table, complaint) in [
        ("[passes.dce]\ncommand = 'cat'", "already a pass called `dce`"),
        ("[passes.mine]\ncommand = []", "command is empty"),
        ("[passes.mine]\ncommand = 7", "acme.toml:6:11: a command is a string"),
        ("[passes.mine]\ncomand = 'cat'", "did you mean `command`?"),
        ("[objectives.size]\ncommand = 'wc -l'", "already an objective"),
    ] {
        project(table).drive("search p").failure().stdout("").stderr(contains(complaint));
    }
}
