use super::*;
use crate::profile::{Recording, Site, Step};
use crate::text::dot;
use crate::{BlockId, Data, Flags, Inst, Name, Op, Reg, Relocation, Sym, Ty};

#[test]
fn canonical_text_is_printed_as_it_was() {
    assert_eq!(print(&parsed(NATIVE)), format!("//@ iloc native\n{NATIVE}//@ end\n"));
}

#[test]
fn data_is_read_into_bytes_and_relocations() {
    let data = &parsed(NATIVE).data[0];
    assert_eq!(
        (data.constant_at(4, Ty::U8), data.constant_at(40, Ty::U8)),
        (Some((Sym::NONE, 255)), Some((Sym::NONE, 101)))
    );
    assert_eq!(data.relocations[1], Relocation { offset: 32, target: Sym::data(0), addend: -8 });
}

#[test]
fn every_byte_survives_between_runs_of_zeros() {
    let bytes: Vec<u8> =
        (0..=255).flat_map(|byte| std::iter::once(byte).chain(vec![0; byte as usize % 40])).chain([1]).collect();
    let data = Data { name: "é\0".into(), size: 1 << 35, align: 1, bytes, ..Data::default() };
    let module = Module { data: vec![data], ..Module::default() };
    assert_eq!(round_trip(&module).1.data, module.data);
}

#[test]
fn floats_keep_their_bits() {
    let doubles = [0.1, -0.0, 5e-324, f64::MAX, f64::NEG_INFINITY, -f64::NAN].map(|value| value.to_bits() as i64);
    let singles = [0.1, -0.0, 1e-45, f32::INFINITY, -f32::NAN].map(crate::eval::from_f32);
    let odd = [0x7ff0_0000_0000_0001, 0x7f80_0001, 0xffff_ffff];
    let mut module = parsed(".proc f()\nloadI 0 => r0\nret\n.end");
    for imm in doubles.into_iter().chain(singles).chain(odd) {
        for ty in [Ty::F32, Ty::F64] {
            only(&mut module).blocks[0].insts[0] = Inst { ty, ..Inst::constant(imm, Reg(0)) };
            assert_eq!(only(&mut round_trip(&module).1).blocks[0].insts[0].imm, imm);
        }
    }
}

#[test]
fn clashing_names_are_settled_and_the_rest_kept() {
    let mut module = parsed(".proc f(r1, r2, r3, r4, r5, r6, r7, r8)\nret\n.end");
    let procedure = only(&mut module);
    procedure.spellings = ["x y".into(), "r7".into(), "r_x_y_2".into()].into();
    use Name::*;
    procedure.reg_names = vec![Anonymous, Numbered(7), Numbered(7), Spelled(0), Spelled(0), Spelled(1), Spelled(2)];
    assert!(round_trip(&module).0.contains("f(r8, r7, r9, r_x_y, r_x_y_3, r10, r_x_y_2, r11)"));
}

#[test]
fn lines_follow_the_written_operations() {
    assert_eq!(only(&mut parsed(".proc f(r1)\n\nL1: call @f(r1)\r\n// x\rret\n.end")).lines, [3, 5]);
}

#[test]
fn a_called_symbol_needs_no_declaration() {
    assert_eq!(parsed(".extern b\n.proc f()\ncall @a()\nret\n.end").externs, ["b", "a"]);
}

#[test]
fn mistakes_are_named_and_placed() {
    for (body, expected) in [
        ("add r1 => r2", "2:8: expected `,`, found `=>`"),
        ("add r1, 4 => r2", "2:9: expected a register such as `r1`, found `4`; did you mean `addI`?"),
        ("add r1, r2 =>", "2:14: expected a register such as `r1`, found the end of the line"),
        ("loadi 1 => r2", "2:1: unknown operation `loadi`; did you mean `loadI`?"),
        ("add.f64 r1, r1 => r1", "2:4: `add` has no suffix `.f64`; it takes i32, i64, nsw"),
        (
            "loadI 18446744073709551616 => r1",
            "2:7: expected an integer of at most 64 bits, found `18446744073709551616`",
        ),
        ("loadI @x => r1", "2:8: `x` is not defined; declare it with `.extern` if a library defines it"),
        ("jumpI -> L9", "2:10: this procedure has no label `L9`"),
        ("L1: nop\nL1: nop", "3:1: the label `L1` is defined twice"),
        ("ret r1", "2:1: this returns 1 value(s), and the `.proc` declares 0 after `->`"),
        ("nop\u{200b}", "2:4: expected an operation, found the character U+200B"),
        (".local x, 8, 3", "2:14: expected an alignment that is a power of two, found `3`"),
    ] {
        assert_eq!(complaint(&format!(".proc f()\n{body}\n.end")), expected);
    }
    assert_eq!(complaint(".data d, 2, 1\n.bytes \"abc\""), "2:1: this ends at byte 3 of `d`, whose size is 2");
}

#[test]
fn the_verifier_catches_what_a_pass_might_break() {
    type Damage = fn(&mut Procedure);
    let damages: [(Damage, &str); 10] = [
        (|p| p.reg_count -= 1, "past `reg_count`"),
        (|p| p.blocks[1].succs[0].to = BlockId::ENTRY, "entry block has a predecessor"),
        (|p| _ = p.blocks[1].succs.pop(), "wrong number of successors"),
        (|p| p.blocks[0].insts.swap(2, 3), "parameters must open"),
        (|p| p.blocks[0].insts[6].imm = 1, "unused immediate"),
        (|p| p.blocks[0].insts[6].flags = Flags::VOLATILE, "no such flag"),
        (|p| p.blocks[0].insts[6].op = Op::Phi, "phi"),
        (|p| p.blocks[0].insts[3].sym = Sym::data(1), "symbol does not exist"),
        (|p| p.blocks[2].insts.insert(1, Inst::new(Op::Nop, Ty::I64)), "argument must lead"),
        (|p| p.results.clear(), "does not return what"),
    ];
    for (damage, expected) in damages {
        let mut module = parsed(NATIVE);
        damage(only(&mut module));
        let error = verify(&module).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

/// A loop that ran ten times, and a second procedure.
fn profiled() -> Module {
    let text = ".data d, 1, 1\n.bytes \"a\"\n.proc f(r1)\nL1: subI r1, 1 => r1\ncbr r1 -> L1, L2\nL2: ret\n.end\n.proc g()\nloadI 5 => r1\nret\n.end";
    let mut module = parsed(text);
    let step = |slot, next, count| Step { site: Site::Edge(BlockId(1), slot), next, count };
    let nodes = vec![vec![step(0, Some(1), 1)], vec![step(0, Some(1), 8), step(1, None, 1)]];
    assert!(module.procedures[0].attach_profile(&Recording { entries: 1, length_charges: 1 << 40, nodes }));
    assert!(module.procedures[1].attach_profile(&Recording::default()));
    module
}

#[test]
fn profiles_survive_printing_and_renaming() {
    let module = profiled();
    let (text, again) = round_trip(&module);
    assert!(text.contains("L1:\n    //@ tag 1 (ran 10)\n") && text.contains("L1, L2  // taken 9, 1\n"), "{text}");
    assert_eq!(again.procedures[0].recording(), module.procedures[0].recording());
    assert_eq!(parsed(&text.replace("r1", "r_n").replace('\n', "\r\n")).executed_operations(), Some(21 + (1 << 40)));
}

#[test]
fn any_edit_leaves_only_tags() {
    let text = print(&profiled());
    for (old, new) in [
        ("loadI 5", "loadI 6"),
        ("\"a\"", "\"b\""),
        ("proc g", "proc h"),
        ("profile 1", "profile 2"),
        ("counts 1", "counts 0"),
    ] {
        let module = parsed(&text.replace(old, new));
        assert!(module.procedures.iter().all(|procedure| procedure.profile.is_none()), "{new}");
        assert_eq!(module.procedures[0].tag_counts.as_ref().unwrap().blocks[1].count, 10);
    }
}

#[test]
fn tags_follow_lines_that_a_filter_copies() {
    let peeled = print(&profiled()).replace("L1:\n", "//@ tag 1 (ran 10)\nsubI r1, 1 => r1\ncbr r1 -> L1, L2\nL1:\n");
    let tags: Vec<Vec<u32>> = only(&mut parsed(&peeled)).blocks.iter().map(|block| block.tags.to_vec()).collect();
    assert_eq!(tags, [vec![0, 1], vec![1], vec![2]]);
}

#[test]
fn drawings_show_counts_and_escape_names() {
    let mut module = profiled();
    only(&mut module).name = "a\"]\\N&lt;".into();
    let drawing = dot(&module, &module.procedures);
    for expected in [r#"label="a\"]\\N&amp;lt;";"#, "L1: ran 10", r#"p0b1 -> p0b1 [label="yes 9"]"#] {
        assert!(drawing.contains(expected), "{drawing}");
    }
}

#[test]
fn the_manual_lists_every_opcode() {
    let manual = include_str!("../../../../../docs/iloc.md");
    for &op in Op::ALL.iter().filter(|&&op| op != Op::Phi && Inst::new(op, Ty::I64).is_written()) {
        let is_listed = |row: &str| [" ", "`", "_"].iter().any(|end| row.contains(&format!("`{}{end}", op.name())));
        assert!(manual.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next()).any(is_listed), "{op:?}");
    }
}
