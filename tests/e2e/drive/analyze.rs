//! `acme-drive analyze`

use super::{Desk, number};
use predicates::str::contains;

const SPACE: &str = "--passes plosn --length 4";

#[test]
fn a_program_and_its_enumeration_give_the_same_analysis() {
    let desk = Desk::new();
    let stored = desk.json(&format!("enumerate sample.iloc {SPACE} --check 0 --out space --json"));
    let analysis = desk.json("analyze space --starts 500 --json");
    assert_eq!(analysis, desk.json(&format!("analyze sample.iloc {SPACE} --starts 500 --json")));
    assert_eq!(analysis, desk.json(&format!("analyze sample.iloc {SPACE} --starts 500 --json --no-enumerate")));
    for key in ["sequences", "best", "worst", "sequence", "standard", "unoptimized"] {
        assert_eq!(analysis[key], stored[key], "{key}");
    }
    assert_eq!(analysis["distribution"]["within"][0]["sequences"], stored["best_count"]);
    assert_eq!(analysis, serde_json::from_str::<serde_json::Value>(&desk.read("space/analysis.json")).unwrap());
    assert_eq!(desk.read("space/analysis.html").matches("<svg").count(), 9);
    assert!(desk.path("acme-out/sample/space.acme").exists());
}

#[test]
fn a_space_too_large_is_sampled() {
    let desk = Desk::new();
    let analysis = desk.json("analyze sample.iloc --passes cdpsu --length 13 --samples 100 --starts 2 --json");
    assert_eq!((analysis["sampled"].as_bool(), number(&analysis["distribution"]["examined"])), (Some(true), 150));
    let real = desk.operations_after(&analysis);
    assert_eq!(number(&analysis["best"]), real);
    assert!(desk.read("acme-out/sample/analysis.html").contains("a random sample of the 1,220,703,125 sequences"));
}

#[test]
fn a_space_that_will_not_fit_is_sampled_on_the_same_piped_input() {
    let desk = Desk::new();
    desk.write("sum.c", "#include <stdio.h>\nint main() { int n = 0, s = 0; scanf(\"%d\", &n); while (n) s += n-- % 7; printf(\"%d\", s); }");
    let flags = "--passes @paper --length 6 --memory-limit 10KB --samples 100 --starts 1 --json";
    let analysis: serde_json::Value =
        serde_json::from_str(&desk.shell(&format!("echo 50 | acme-drive analyze sum.c {flags}"))).unwrap();
    assert_eq!(analysis["sampled"], true);
    let count = desk.shell("iloc-cc sum.c -o sum.iloc && echo 50 | iloc-run sum.iloc 2>&1 >/dev/null");
    assert_eq!(count, format!("Executed {} operations.\n", analysis["unoptimized"]));
}

#[test]
fn another_space_in_the_folder_is_kept_and_is_not_passed_off() {
    let desk = Desk::new();
    desk.drive("enumerate sample.iloc --passes cd --length 2 --check 0").success();
    assert_eq!(desk.json("analyze sample.iloc --passes p --length 3 --starts 5 --json")["sequences"], 1);
    assert_eq!(desk.json("analyze acme-out/sample --passes dc --starts 5 --json")["sequences"], 4);
    for flags in ["--length 3", "--passes cdp", "--objective size"] {
        desk.drive(&format!("analyze acme-out/sample {flags}"))
            .failure()
            .stderr(contains("--passes sccp,dce --length 2"));
    }
    for input in ["-- 7", "-i 1024 7"] {
        desk.drive(&format!("analyze acme-out/sample {input}")).failure().stderr(contains("scored already"));
    }
    let stored = || std::fs::read(desk.path("acme-out/sample/space.acme")).unwrap();
    let before = stored();
    desk.drive("analyze sample.iloc --passes cd --length 2 --starts 5 -- other input").success();
    assert_eq!(stored(), before);
}

#[test]
fn only_an_enumeration_s_shards_get_the_advice_to_merge() {
    let desk = Desk::new();
    let advises = |folder, advice| drop(desk.drive(&format!("analyze {folder}")).failure().stderr(contains(advice)));
    desk.enumerate("enumerated", "--passes cd --length 2 --shard 1/2");
    advises("enumerated", "`acme-drive merge`");
    desk.drive("search sample.iloc --max-evals 5 --no-native --out searched --shard 1/1").success();
    advises("searched", "name the program itself, or explain the search");
    desk.drive("merge searched").success();
    for folder in ["searched", "searched/shard-1-of-1"] {
        advises(folder, "name the program itself, or explain the search");
    }
}

#[test]
fn a_program_s_name_stays_text() {
    let desk = Desk::new();
    desk.write("<b>.iloc", desk.read("sample.iloc"));
    desk.drive("analyze <b>.iloc --passes cd --length 2 --starts 5 --out out")
        .success()
        .stdout(contains("Local minima"));
    let page = desk.read("out/analysis.html");
    assert!(page.contains("<h1>&lt;b&gt;</h1>") && !page.contains("<b>"));
}
