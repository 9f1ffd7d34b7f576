use super::{Desk, number};
use predicates::str::contains;
use std::collections::BTreeSet;

#[test]
fn merged_shards_of_an_enumeration_are_the_unsharded_space_byte_for_byte() {
    let desk = Desk::new();
    // The second has more shards than sequences.
    for (out, space, count) in [("a", "--passes plosn --length 5", 3), ("b", "--passes os --length 2", 5)] {
        let whole = desk.enumerate("whole", space);
        let shards =
            Vec::from_iter((1..=count).map(|index| desk.enumerate(out, &format!("{space} --shard {index}/{count}"))));
        assert_eq!(whole["sequences"], shards.iter().map(|shard| number(&shard["sequences"])).sum::<u64>());
        assert!(number(&shards[0]["sequences"]) < number(&whole["sequences"]));
        assert!(out == "b" || shards.iter().all(|shard| number(&shard["states"]) < number(&whole["states"])));
        for _ in 0..2 {
            let merged = desk.json(&format!("merge {out} --json"));
            assert!(["sequences", "best", "worst", "sequence"].iter().all(|&key| merged[key] == whole[key]));
            assert_eq!(desk.stored_space(out), desk.stored_space("whole"));
        }
    }
}

#[test]
fn merging_names_the_shards_that_are_missing_or_do_not_belong() {
    let desk = Desk::new();
    let refused = |complaint| drop(desk.drive("merge out").failure().stderr(contains(complaint)));
    desk.write("out/notes", "");
    refused("holds no shards");
    desk.enumerate("out", "--passes os --length 3 --shard 1/2");
    refused("run the command again with --shard 2/2");
    desk.enumerate("out", "--passes os --length 3 --shard 2/2 -- 21");
    refused("different spaces");
    desk.enumerate("out", "--passes os --length 3 --shard 2/2");
    desk.drive("merge out").success();
    desk.enumerate("out", "--passes os --length 3 --shard 1/3");
    refused("shards of 2 and shards of 3");
    for shard in ["0/2", "3/2", "2", "1/100000"] {
        desk.drive(&format!("search sample.iloc --shard {shard}")).failure().stderr(contains("a shard is I/N"));
    }
}

#[test]
fn shards_of_a_search_are_seeded_apart_and_a_killed_one_is_rerun_alone() {
    let desk = Desk::new();
    let command = |index| format!("search sample.iloc --no-native --algorithm random --out out --shard {index}/2");
    let shard = |index| desk.json(&format!("{} --json --max-evals 30 --log log{index}", command(index)));
    let first = shard(1);

    desk.kill_on_sign(&format!("{} --max-evals 9999999 --log log", command(2)), "log");
    desk.drive("merge out").failure().stderr(contains("again with --shard 2/2"));
    let second = shard(2);

    let [ours, theirs] = ["log1", "log"].map(|log| BTreeSet::from_iter(desk.read(log).lines().map(String::from)));
    assert!(ours.len() == 30 && ours.is_disjoint(&theirs));
    let rows = |out: &str| desk.rows(out).len();
    assert_eq!(rows("out/shard-1-of-2"), 30);
    let all = 30 + rows("out/shard-2-of-2");
    for added in [all, 0] {
        let merged = desk.json("merge out --json");
        assert_eq!((&merged["added"], rows("out")), (&added.into(), all));
        assert_eq!(merged["best"], number(&first["best"]).min(number(&second["best"])));
        assert_eq!(merged["best"], desk.operations("cat out/best.iloc"));
        assert_eq!(merged["best"], desk.operations_after(&merged));
    }
    desk.drive("report out").success();

    desk.write("out/best.mk", "another toolchain's rule");
    let better = desk.search("out", "--max-evals 10");
    assert!(!desk.path("out/best.mk").exists());
    assert!(number(&better["best"]) < number(&first["best"]).min(number(&second["best"])));
    assert_eq!(desk.json("merge out --json")["best"], better["best"]);
    assert_eq!(better["best"], desk.operations("cat out/best.iloc"));
}
