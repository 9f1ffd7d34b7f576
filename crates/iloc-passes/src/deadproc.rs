//! Dead procedure and data removal.
//!
//! Source: Cooper and Torczon, *Engineering a Compiler*, section 10.2, on the graph of references between symbols.
//!
//! Mark `main`, then whatever marked code calls or takes the address of, and whatever marked data points to. Sweep
//! the rest. A module without `main` is a library, and keeps all.

use iloc::{Dialect, Module, Sym, SymKind};

pub fn run(module: &mut Module, selected: &[bool]) -> bool {
    let Some(main) = module.find("main") else { return false };
    let mut procedures = vec![false; module.procedures.len()];
    let mut data = vec![false; module.data.len()];
    let mut externs = vec![false; module.externs.len()];
    let spared = (0..selected.len()).filter(|&index| index == main || !selected[index]);
    let mut pending: Vec<Sym> = spared.map(Sym::procedure).collect();
    if module.dialect != Dialect::Native {
        // Flat memory is packed, and a program can reach any of it by arithmetic.
        pending.extend((0..data.len()).map(Sym::data));
    }
    while let Some(sym) = pending.pop() {
        match sym.kind() {
            SymKind::Procedure(index) if !std::mem::replace(&mut procedures[index], true) => {
                pending.extend(module.procedures[index].insts().map(|inst| inst.sym).filter(|&sym| sym != Sym::NONE));
            }
            SymKind::Data(index) if !std::mem::replace(&mut data[index], true) => {
                pending.extend(module.data[index].relocations.iter().map(|relocation| relocation.target));
            }
            SymKind::Extern(index) => externs[index] = true,
            _ => {}
        }
    }
    if ![&procedures, &data, &externs].iter().any(|marks| marks.contains(&false)) {
        return false;
    }
    for procedure in &mut module.procedures {
        procedure.callees = procedure.callees.renamed(|sym| match sym.kind() {
            SymKind::Procedure(index) => procedures[index].then_some(sym),
            SymKind::Data(index) => data[index].then_some(sym),
            SymKind::Extern(index) => externs[index].then_some(sym),
            SymKind::Local(_) | SymKind::None => None,
        });
    }
    let procedures = sweep(&mut module.procedures, &procedures);
    let data = sweep(&mut module.data, &data);
    let externs = sweep(&mut module.externs, &externs);
    let in_code = module.procedures.iter_mut().flat_map(|procedure| procedure.insts_mut()).map(|inst| &mut inst.sym);
    let in_data =
        module.data.iter_mut().flat_map(|data| &mut data.relocations).map(|relocation| &mut relocation.target);
    let renamed = |sym: Sym| match sym.kind() {
        SymKind::Procedure(index) => Sym::procedure(procedures[index]),
        SymKind::Data(index) => Sym::data(data[index]),
        SymKind::Extern(index) => Sym::external(externs[index]),
        SymKind::Local(_) | SymKind::None => sym,
    };
    in_code.chain(in_data).for_each(|sym| *sym = renamed(*sym));
    for procedure in &mut module.procedures {
        procedure.callees = procedure.callees.renamed(|sym| Some(renamed(sym)));
    }
    true
}

/// Keeps the marked items, and returns each one's new index by its old.
pub fn sweep<T>(items: &mut Vec<T>, marks: &[bool]) -> Vec<usize> {
    let mut kept = marks.iter();
    items.retain(|_| kept.next() == Some(&true));
    marks.iter().scan(0, |next, &is_kept| Some(std::mem::replace(next, *next + usize::from(is_kept)))).collect()
}
