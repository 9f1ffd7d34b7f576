//! The types that C gives its accesses, from the source to the passes.

use super::Desk;

const OPTIMIZE: &str = "effects | sroa | inline | loads | promote | dse | dce";

#[test]
fn types_and_members_keep_accesses_apart_across_files() {
    let desk = Desk::new();
    let types = "struct point { int x, y; }; void spoil(struct point *p, double *d);\n";
    desk.write("spoil.c", format!("{types}void spoil(struct point *p, double *d) {{ *d = 1; p->y = 2; }}"));
    desk.write(
        "f.c",
        format!("{types}int f(struct point *a, struct point *b, double *d) {{ a->x = 7; spoil(b, d); return a->x; }}"),
    );
    let [strict, lax] =
        ["", "-fno-strict-aliasing"].map(|flag| desk.shell(&format!("iloc-cc {flag} spoil.c f.c | effects | loads")));
    assert!(!strict.contains("    load.") && !strict.contains("    load "), "{strict}");
    assert_eq!(lax.matches("    load ").count(), 1);
}

#[test]
fn what_c_allows_to_alias_still_does() {
    let desk = Desk::new();
    desk.write(
        "main.c",
        r#"#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
struct head { int kind; };
struct node { int kind; long more; };
union word { int i; float f; };
typedef short __attribute__((may_alias)) any_short;
int first[4], second[4];
int prefix(struct head *h, struct node *n) { h->kind = 1; n->kind = 2; return h->kind; }
int member(struct node *n, int *i) { n->kind = 1; *i = 2; return n->kind; }
int bytes(int *i, char *c, any_short *s) { *i = 1; *c = 3; int seen = *i; *s = 2; return seen + *i; }
int pun(union word *a, union word *b) { a->i = 1; b->f = 0; return a->i; }
int pointers(int **p, void **q) { *p = first; *q = 0; return !*p; }
int hop(uintptr_t by) { second[0] = 1; *(int *)((uintptr_t)first + by) = 2; return second[0]; }
int fails(double x) { errno = 0; x = log(x); return errno == EDOM; }
int main(int argc, char **argv) {
    struct node n; union word w; int i, *p;
    printf("%d %d ", prefix((struct head *)&n, &n), member(&n, &n.kind));
    printf("%d %d ", bytes(&i, (char *)&i, (any_short *)&i), pun(&w, &w));
    printf("%d %d %d", pointers(&p, (void **)&p), hop((uintptr_t)second - (uintptr_t)first), fails(-argc));
}"#,
    );
    for passes in [OPTIMIZE, "effects | loads | dse"] {
        assert_eq!(desk.shell(&format!("iloc-cc main.c | {passes} | iloc-run")), "2 2 5 0 1 2 1");
    }
}

/// Programs in which an address looks like a number, or a number like an address, with the passes that bring that out.
const DISGUISES: &[(&str, &str, &str)] = &[
    (
        include_str!("aliasing/negated_address.c"),
        "effects,sccp,dvnt,peephole,dce,coalesce,clean,strides,loads",
        "y y\n",
    ),
    (include_str!("aliasing/misalignment.c"), "loads", "y\n"),
    (include_str!("aliasing/distance.c"), "coalesce,rotate,lcm,reassoc,osr,combine,strides,loads", "35\n"),
    (include_str!("aliasing/boxed_pointer.c"), "sroa,inline,effects,sroa,loads", "z\n"),
    (include_str!("aliasing/integer_argument.c"), "effects,loads", "z z\n"),
    (include_str!("aliasing/relocation.c"), "effects,loads", "2 2\n"),
    (include_str!("aliasing/realloc_in_place.c"), "effects,assertgen,dvnt,loads", "2\n"),
    (include_str!("aliasing/realloc_subscripts.c"), "effects,assertgen,dvnt,dce,loads", "2\n"),
    (include_str!("aliasing/environment.c"), "effects,dse", "b\nc\n1\n"),
];

#[test]
fn addresses_in_disguise_still_alias() {
    let desk = Desk::new();
    for (source, passes, output) in DISGUISES {
        desk.write("main.c", source);
        desk.shell(&format!("acme-drive apply {passes} main.c > main.iloc"));
        let compiled = "iloc-to-c main.iloc > back.c && cc -O2 -w back.c -lm -o back && ./back";
        assert_eq!([desk.shell("iloc-run main.iloc"), desk.shell(compiled)], [*output; 2], "{source}");
    }
}
