use super::*;
use crate::text::check_strictly;
use crate::{Cond, Flags, Inst, Op, Preset, Reg, SimInput, Ty};
use Dialect::*;

#[test]
fn dialects_are_told_apart() {
    for (text, dialect) in [
        ("loadI 4 => r1 store r1 => r1 output 4", Rice412),
        ("loadI 5 => r1 store r1 => r1 output 5", Rutgers),
        ("//SIM INPUT:\nloadI 5 => r1 store r1 => r1", Rice412),
        ("read => r1 and r1, r1 => r2 write r2", Rice506),
        ("loadI 2 => r1 L0: or r1, r1 => r1 br -> L0", Rice506),
        ("loadI 2 => r1 L0: or r1, r1 => r1 cbr r1 => L0, L0", Rutgers),
        ("//SIM INPUT:\nL0: output 4 cbr r1 => L0, L0", Rutgers),
        ("loadI 2 => r1 and r1, r1 => r1 outputAI r0, 4", Rutgers),
        ("loadI 1024 => r0 storeAI r0 => r0, 4 output 1028", Rutgers),
        ("cmp_LT r1, r2 => r3 i2i r3 => r4 and r3, r4 => r5 output 0", Rice506),
        ("L0: and r1, r2 => r3 jumpI -> L0", Textbook),
        ("add r_a, rarp ⇒ r_b", Textbook),
        ("# note\n.frame main 0 ret", Carr),
        (".data\n.text\n.frame main, 0\n.L0: cbr_LT %vr4, %vr5 -> .L0\nret", CarrFused),
        (".data .str, 1, 1", Native),
    ] {
        assert_eq!(parsed(text).dialect, dialect, "{text}");
    }
}

#[test]
fn only_a_real_ambiguity_needs_the_flag() {
    let text = "loadI 6 => r1\nand r1, r1 => r2\noutput 0";
    assert_eq!(
        complaint(text),
        "2:1: the dialect is ambiguous: `and` and `or` are logical in rice506 but bitwise in rutgers; \
         choose with `--dialect rice506` or `--dialect rutgers`"
    );
    for (dialect, op) in [(Rice506, Op::LogicalAnd), (Rutgers, Op::And)] {
        let module = read(text.as_bytes(), Some(dialect)).unwrap();
        let (printed, mut again) = round_trip(&module);
        assert_eq!(only(&mut again).blocks[0].insts[1].op, op);
        assert!(complaint_in(&printed, Some(Textbook)).contains("says that it is"));
    }
    assert_eq!(complaint_in("write r1", Some(Rutgers)), "1:1: the rutgers dialect has no `write`");
}

#[test]
fn unsupported_dialects_are_named() {
    for (text, name) in [
        ("loadI 1 => r1\nstoreAI r1 => rfp, 0", "ufrgs"),
        ("addI rpc, 3 => r1\njump => r1", "ufrgs"),
        ("loadI 1 => r_1\nout \"n: \", r_1", "twente"),
        ("n <- 5\nloadI @n => r_n", "twente"),
        ("loadI #end => r_ret\nend: nop", "twente"),
    ] {
        assert!(complaint(text).contains(&format!("the {name} dialect, which is not supported")), "{text}");
    }
}

#[test]
fn spellings_have_their_dialects_meaning() {
    let first = |text: &str| *parsed(text).procedures[0].insts().find(|inst| inst.is_written()).unwrap();
    let carr = |operation: &str| first(&format!(".frame main, 0\n{operation}\nret"));
    let test = carr("testge %vr4 => %vr5");
    assert_eq!((test.op, test.cond, test.imm, test.flags), (Op::Cmp, Cond::Ne, 1, Flags::ALL_ONES));
    assert_eq!((carr("not %vr4 => %vr5").op, first("not r1 => r2 halt").op), (Op::Xor, Op::Cmp));
    assert_eq!((carr("cload %vr4 => %vr5").ty, first("cload r1 => r2").ty), (Ty::U8, Ty::I8));
    assert_eq!((carr("c2i %vr4 => %vr5").op, first("c2i r1 => r2").op), (Op::Copy, Op::Extend));
    assert_eq!(first("loadI 4294967297 => r1").imm, 1);
    assert_eq!(first("add r08, r8 => r1").src[..2], [Reg(0); 2]);
}

#[test]
fn carr_is_written_back_in_its_own_style() {
    let printed = formatted(CARR).join("\n") + "\n";
    assert_eq!(printed, CARR.replace("cbr_EQ %vr4 -> .L1, .L2", "cbr_NE %vr4 -> .L2, .L1"));
    let old = [".data", ".text", ".frame main 0 %vr4", ".L0: cbr %vr4 => .L0", "call main %vr4", "jumpI .L0"];
    assert_eq!(formatted(&old.join("\n")), old);
}

#[test]
fn carrs_labels_are_distinct_across_procedures() {
    let printed =
        print(&parsed(".global .L1, 4, 4\n.frame main, 0\n.L0: jumpI -> .L0\n.frame f, 0\n.L0: jumpI -> .L0"));
    assert_eq!(check_strictly(&printed, Carr), Ok(()));
}

#[test]
fn carrs_memory_is_packed() {
    let memory = parsed(CARR).flat_memory(&SimInput::default()).unwrap();
    assert_eq!((memory.data_addresses, memory.heap, memory.stack_top), (vec![0, 19, 23], 31..16_415, 2_097_148));
}

#[test]
fn calls_read_a_stack_pointer_that_is_written() {
    let frozen = |body: &str| only(&mut parsed(&format!(".frame main, 0{body}\nret"))).attributes.frozen;
    assert_eq!(
        [", %vr1\ncall main", "\nsubI %vr1, 4 => %vr1\ncall main", ", %vr1", "\ncall main"].map(frozen),
        [true, true, false, false]
    );
}

#[test]
fn headers_and_presets_are_kept() {
    let module = round_trip(&parsed(RICE)).1;
    let preset = |address, bytes: &[u8]| Preset { address, bytes: bytes.into() };
    let expected =
        [preset(2048, &[0, 0, 0, 7, 0, 0, 0, 8]), preset(4096, b"ab"), preset(1024, &[0, 0, 0, 1, 255, 255, 255, 254])];
    assert_eq!(module.flat_memory(&module.course.sim_input).unwrap().contents, expected);
    assert!(module.flat_memory(&SimInput::parse("-m 4097").unwrap()).is_err());
    assert_eq!(parsed("//SIM INPUT: none\nnop").course.sim_input, SimInput::default());
    assert!(complaint("//SIM INPUT: -i 1024 x\nnop").contains("cannot put `x`"));
}

#[test]
fn a_group_reads_before_it_writes() {
    assert_eq!(formatted("[ loadI 1 => r1 ; add r1, r1 => r2 ]"), ["add r1, r1 => r2", "loadI 1 => r1"]);
    assert_eq!(formatted("[ store r1 => r2 ; output 0 ]"), ["output 0", "store r1 => r2"]);
    for cycle in ["[ add r1, r2 => r2 ; sub r2, r1 => r1 ]", "[ load r2 => r1 ; store r1 => r3 ]"] {
        assert_eq!(formatted(cycle), [cycle]);
        assert_eq!(parsed(cycle).size(), 2);
    }
    let rotation = "[ i2i r1 => r2 ; i2i r2 => r3 ; i2i r3 => r1 ]";
    assert_eq!(formatted(rotation), ["[ i2i r1 => r2 ; i2i r3 => r1 ; i2i r2 => r3 ]"]);
}

#[test]
fn textbook_names_and_computed_jumps_are_written_back() {
    let printed = formatted(TEXTBOOK);
    for line in [
        "//@ define a = 1048576",
        "loadAI rarp, @a => r_a",
        "multI r_a, 3 => r_a",
        "loadI back => r_return",
        "cbr_NE cc1 -> away, back",
        "tbl r_return, back",
    ] {
        assert!(printed.iter().any(|printed| printed == line), "{line} in {printed:?}");
    }
    assert!(complaint("multI r_a, @n => r_a").starts_with("1:12: `n` has no value"));
    assert!(complaint("loadI 3 => r_a\njump -> r_a").starts_with("2:1: `jump` goes only to labels"));
}

#[test]
fn assertions_travel_in_every_dialect() {
    for text in [CARR, RICE, "L0: cbr r1 => L0, L1\nL1: nop"] {
        let mut module = parsed(text);
        only(&mut module)
            .insts_mut()
            .filter(|inst| inst.op == Op::Branch)
            .for_each(|branch| *branch = branch.with(Flags::ASSERTS));
        assert!(round_trip(&module).0.contains(" assert "));
    }
}

#[test]
fn changed_procedures_have_their_registers_packed() {
    let mut module = parsed("add r900, r1 => r70");
    assert!(print(&module).contains("add r900, r1 => r70"));
    only(&mut module).lines.clear();
    assert!(print(&module).contains("add r0, r1 => r2"));
}

/// Each combination of the fields that an instruction has, on registers 2, 3 and 4.
fn all_instructions() -> impl Iterator<Item = Inst> {
    let typed = Op::ALL.iter().flat_map(|&op| op.types().iter().map(move |&ty| Inst::new(op, ty)));
    let conditions = |inst: &Inst| if matches!(inst.op, Op::Cmp | Op::Branch) { Cond::ALL } else { &[Cond::Eq] };
    let tested = typed.flat_map(move |inst| conditions(&inst).iter().map(move |&cond| Inst { cond, ..inst }));
    let reg = |mask: u32, bit: u32| if mask >> bit & 1 == 1 { Reg(2 + bit % 3) } else { Reg::NONE };
    tested
        .flat_map(move |inst| {
            (0..16).map(move |mask| Inst { src: [0, 1, 2].map(|bit| reg(mask, bit)), dst: reg(mask, 3), ..inst })
        })
        .flat_map(|inst| [0, 1, 2, -1, 1 << 40].map(|imm| Inst { imm, ..inst }))
        .flat_map(|inst| {
            [Flags::NONE, Flags::NO_OVERFLOW, Flags::VOLATILE, Flags::ALL_ONES].map(|flag| inst.with(flag))
        })
        .filter(|inst| inst.is_written() && !matches!(inst.op, Op::Call | Op::Return | Op::Switch))
}

#[test]
fn whatever_a_dialect_allows_reads_back_and_passes_its_strict_checker() {
    for dialect in Dialect::ALL {
        let text = match dialect {
            Native => ".proc f()\nnop\nret\n.end",
            Carr | CarrFused => ".frame main, 0\nnop\nret",
            _ => "nop",
        };
        let mut module = read(text.as_bytes(), Some(dialect)).unwrap();
        module.dialect = dialect;
        let mut base = module.procedures[0].clone();
        base.reg_count = 5;
        base.reg_names.clear();
        let mut allowed = 0;
        for inst in all_instructions().filter(|inst| dialect.allows(inst) && inst.op != Op::Jump) {
            let procedure = only(&mut module);
            procedure.clone_from(&base);
            if inst.op.is_terminator() {
                let rest = procedure.push_block(crate::Block::new(vec![Inst::new(Op::Nop, Ty::I64), Inst::jump()], []));
                procedure[rest].succs.push(crate::Edge::to(rest));
                *procedure.blocks[0].terminator_mut() = inst;
                procedure.blocks[0].succs = vec![crate::Edge::to(rest); 2 * (inst.op == Op::Branch) as usize].into();
                procedure.remove_unreachable_blocks();
            } else {
                procedure.blocks[0].append([inst]);
            }
            // `allows` judges only what is an instruction at all.
            if verify(&module).is_err() {
                continue;
            }
            only(&mut module).canonicalize(dialect);
            let (text, _) = round_trip(&module);
            let simulator = if dialect == Rice412 { vec![Rice506, Rutgers] } else { vec![dialect] };
            for simulator in simulator.into_iter().filter(|_| !matches!(dialect, Native | Textbook)) {
                assert_eq!(check_strictly(&text, simulator), Ok(()), "{text}");
            }
            allowed += 1;
        }
        assert!(allowed > 40, "{dialect} allows {allowed}");
    }
}

#[test]
fn the_strict_checker_refuses_what_a_simulator_would() {
    for (dialect, text, expected) in [
        (Rice412, "i2i r1 => r2", "no `i2i`"),
        (Rice412, "[ load r1 => r2 ; store r1 => r2 ]", "cannot issue"),
        (Rice506, "storeAO r1 => r2, r3", "no `storeAO`"),
        (Rice506, "[ nop ; nop ]", "cannot issue"),
        (Rice506, "loadI 1 => r1000", "past the 1000 registers"),
        (Rice506, "L0: L1: nop", "must follow a label"),
        (Rice506, "nop L0:", "must follow a label"),
        (Rice506, "add r_a, r1 => r2", "no `add` of this form"),
        (Rutgers, "L0: br -> L0", "only arrow"),
        (Rutgers, "loadI 1 => r256", "past the 256 registers"),
        (Rutgers, "br L0", "not defined"),
        (Carr, ".frame f, 0\nadd %vr4 %vr5 => %vr6", "no `add` of this form"),
        (Carr, ".frame f, 0\n.L0: cbr_LT %vr4, %vr5 -> .L0", "no `cbr_LT` of this form"),
        (Carr, ".frame f, 0\nloadI 2147483648 => %vr4", "32-bit"),
        (Carr, ".frame f, 0\nf: ret", "defined twice"),
    ] {
        let (_, why) = check_strictly(text, dialect).expect_err(text);
        assert!(why.contains(expected), "{text}: {why}");
    }
}

#[test]
fn a_slip_is_answered_with_what_was_meant() {
    for (text, ending) in [
        ("mul r1, r2 => r3", "unknown operation `mul`; did you mean `mult`?"),
        ("mulI r1, 2 => r3", "did you mean `multI`?"),
        ("loadl 4 => r1", "did you mean `loadI`?"),
        ("laod r1 => r2", "did you mean `load`?"),
        ("nop\nhlt", "did you mean `halt`?"),
        ("L1: add r2, 1 => r3 // next", "found `1`; did you mean `addI`?"),
        ("[ nop ; subI r1, r2 => r3 ]", "did you mean `sub`?"),
        ("load 0 => r2", "did you mean `loadI`?"),
        ("store r1 => r2, 4", "did you mean `storeAI`?"),
        ("nop\nL3 write r3", "unknown operation `L3`; a label needs a colon, as in `L3:`"),
        ("nop\ndone\nhalt", "as in `done:`"),
        (".frame main, 0\n.L3 ret", "as in `.L3:`"),
        ("load R1 => r2", "found `R1`"),
        ("add 1, 2 => r3", "found `1`"),
        ("write r1 r2", "unknown operation `r2`"),
        ("frobnicate r1", "unknown operation `frobnicate`"),
    ] {
        let complaint = complaint_in(text, None);
        assert!(complaint.ends_with(ending), "{text}: {complaint}");
    }
    assert!(complaint_in("xor r1, r2 => r3", Some(Rice506)).ends_with("has no `xor`"));
}
