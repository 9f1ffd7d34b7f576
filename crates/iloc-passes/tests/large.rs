//! Shapes on which a pass reaches its limits. Each must still give the right output.

use iloc::Module;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn output(module: &Module) -> String {
    let run = iloc_exec::run(module, b"3", &iloc_exec::Options::default());
    assert_eq!(run.outcome.end, iloc_exec::End::Exit(0));
    String::from_utf8(run.output).unwrap()
}

/// Applies the pass, and checks that the program then prints `expected`.
fn optimized(pass: &str, text: &str, expected: usize) -> Module {
    let mut module = iloc::text::read(text.as_bytes(), None).unwrap();
    iloc_passes::find(pass).unwrap().apply_to_module(&mut module, |_| true);
    iloc::verify(&module).unwrap();
    assert_eq!(output(&module), format!("{expected}\n"), "{pass}");
    module
}

#[test]
fn many_copies_of_one_value_that_are_live_together() {
    const COUNT: usize = 4000;
    let copies = lines(COUNT, |n| format!("i2i r0 => r{}", n + 2));
    let changes = lines(COUNT, |n| format!("addI r{0}, {1} => r{0}", n + 2, n % 2));
    let sums = lines(COUNT, |n| format!("add r1, r{} => r1", n + 2));
    let text = |middle| format!(".proc main()\nread => r0\n{copies}{middle}{sums}write r1\nret\n.end\n");
    optimized("coalesce", &text(""), COUNT * 3);
    optimized("coalesce", &text(&changes), COUNT * 3 + COUNT / 2);
}

#[test]
fn a_loop_with_many_strides() {
    const COUNT: usize = 4000;
    let body = lines(COUNT, |n| {
        format!("multI.i64.nsw r2, {} => r3\nadd.i64.nsw r1, r3 => r4\nload.u8 r4 => r5\nadd r6, r5 => r6", n + 1)
    });
    let text = format!(
        ".data ones, {0}, 1\n.proc main()\nread => r0\nloadI @ones => r1\nloadI 1 => r5\nmemfillI r1, r5, {0}\n\
         loadI 0 => r2\nL: {body}addI.nsw r2, 1 => r2\ncbr_LT r2, r0 -> L, M\nM: write r6\nret\n.end\n",
        COUNT * 3
    );
    for pass in ["strides", "osr"] {
        optimized(pass, &text, COUNT * 3);
    }
}

#[test]
fn a_loop_with_many_latches_and_exits() {
    let body = lines(30_000, |n| format!("multI r1, {} => r2\ncbr_EQ r2, r0 -> L, J{n}\nJ{n}:", n + 4));
    let exits = lines(30_000, |n| format!("cbr_EQI r1, {} -> M, K{n}\nK{n}: cbr_EQI r0, 0 -> L, N{n}\nN{n}:", n + 5));
    let text = |body| format!(".proc main()\nread => r0\nL: addI.nsw r1, 1 => r1\n{body}cbr_LT r1, r0 -> L, M\nM:");
    optimized("osr", &(text(body) + "write r1\nret\n.end\n"), 3);
    optimized("dce", &(text(exits) + "write r0\nret\n.end\n"), 3);
}

#[test]
fn a_block_of_many_calls() {
    const COUNT: usize = 9000;
    let calls = lines(COUNT, |_| "call @next(r0) => r0".into());
    let text = format!(
        ".proc next(r0) -> i64\naddI.i64 r0, 1 => r0\nret r0\n.end\n.proc main()\nread => r0\n{calls}write r0\nret\n.end\n"
    );
    let module = optimized("inline", &text, COUNT + 3);
    assert!(module.procedures[1].insts().all(|inst| inst.op != iloc::Op::Call));
}

#[test]
fn a_long_chain_of_only_calls() {
    const COUNT: usize = 1000;
    let link = |n| format!(".proc p{n}(r0) -> i64\naddI.i64 r0, 1 => r0\ncall @p{}(r0) => r0\nret r0\n.end", n + 1);
    let text = format!(
        "{}.proc p{COUNT}(r0) -> i64\nret r0\n.end\n.proc main()\nread => r0\ncall @p0(r0) => r0\nwrite r0\nret\n.end\n",
        lines(COUNT, link)
    );
    let size = optimized("absorb", &text, COUNT + 3).size();
    assert!((4 * COUNT as u64..50 * COUNT as u64).contains(&size), "{size}");
}

#[test]
fn a_loop_that_updates_many_cells_of_one_array() {
    const COUNT: usize = 300;
    let body = lines(COUNT, |n| format!("loadAI r1, {0} => r3\nadd r3, r2 => r3\nstoreAI r3 => r1, {0}", 4 * n));
    let text = format!(
        ".data cells, {}, 4\n.proc main()\nread => r0\nloadI @cells => r1\nloadI 0 => r2\n\
         L: {body}addI r2, 1 => r2\ncbr_LT r2, r0 -> L, M\nM: loadAI r1, 40 => r3\nwrite r3\nret\n.end\n",
        4 * COUNT
    );
    let main = &optimized("promote", &text, 3).procedures[0];
    assert!(main.blocks[1].insts.iter().all(|inst| inst.op == iloc::Op::Add || inst.op.is_terminator()));
    assert!(main.insts().all(|inst| inst.op != iloc::Op::Copy));
}
