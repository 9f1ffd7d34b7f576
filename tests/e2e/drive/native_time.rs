//! The comparison of a delivered executable with the system compiler's.

use super::Desk;
use predicates::str::contains;

const SUM: &str = r#"#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    unsigned x = 1;
    for (int n = atoi(argv[1]); n > 0; n--) x = x * x + n;
    printf("%u\n", x);
}"#;

#[test]
fn a_search_says_what_was_gained_or_that_it_cannot_tell() {
    let desk = Desk::new();
    desk.write("sum.c", SUM);
    let search = "search sum.c --passes os --length 2 --out out";
    assert_eq!(desk.json(&format!("{search} --json -- 10"))["native_time"]["baseline"], "cc -O2");
    assert!(desk.json(&format!("{search} --json --no-native -- 10"))["native_time"].is_null());
    desk.drive(&format!("{search} -- 10")).success().stdout(contains("native time"));

    // Thirty million multiplications in a chain take well over 3 ms on any machine.
    let timed = desk.json("time out/best sum.c --seconds 2 --json -- 30000000");
    let [low, ratio, high] = ["low", "ratio", "high"].map(|key| timed[key].as_f64().unwrap());
    assert!(0.0 < low && low <= ratio && ratio <= high, "{timed}");

    desk.write("other.c", SUM.replace("x = 1", "x = 2"));
    desk.drive("time out/best other.c -- 1").failure().stderr(contains("against cc -O2"));
    desk.drive("time out/best sample.iloc").failure().stderr(contains("no C or Fortran"));
}

#[test]
fn the_baseline_is_built_as_its_author_would() {
    let desk = Desk::new();
    let baseline = |sources| {
        let report = desk.json(&format!("search {sources} --passes os --length 1 --json"));
        report["native_time"]["baseline"].as_str().unwrap_or_else(|| panic!("{report}")).to_owned()
    };
    desk.write("name.c", "#include <stdio.h>\nint main(void) { puts(__FILE__); }");
    assert_eq!(baseline("name.c"), "cc -O2");
    desk.write("a.f90", "use m\nprint *, n\nend\n");
    desk.write("m.f90", "module m\ninteger :: n = 7\nend\n");
    assert!(baseline("a.f90 m.f90").starts_with("flang"));
}

#[test]
fn delivered_c_opens_with_the_command_that_builds_it() {
    let desk = Desk::new();
    desk.write("a.f90", "print *, 7\nend\n");
    desk.drive("search a.f90 --passes d --length 1 --no-native --out out").success();
    let c = desk.read("out/best.c");
    let command = c.lines().next().and_then(|line| line.strip_prefix("// Build with: ")).unwrap();
    assert_eq!(desk.shell(&format!("cd out && {command} && ./best")).trim(), "7");
}
