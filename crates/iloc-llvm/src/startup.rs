//! Constructors and destructors, which run around `main`, and the initial values of the C library's variables.

use crate::ir::{Body, Constant, Operand, Unit, Value};
use crate::link::Linker;
use anyhow::{Result, bail};
use iloc::{Block, Dialect, Inst, Op, Procedure, Reg, Sym, Ty};

/// If there are any, gives the module a new `main` that sets the variables, registers the destructors, calls the
/// constructors and then calls the old one.
pub fn run_constructors(linker: &mut Linker) -> Result<()> {
    let (constructors, destructors) = (listed(linker, "llvm.global_ctors")?, listed(linker, "llvm.global_dtors")?);
    let shared = linker.shared_initial_values()?;
    let Some(old) = linker.module.find("main").filter(|_| constructors.len() + destructors.len() + shared.len() > 0)
    else {
        return Ok(());
    };
    let mut main = Procedure::new("main");
    let parameters = [Ty::I32, Ty::I64, Ty::I64].map(|ty| (ty, main.new_reg()));
    let mut code: Vec<Inst> = parameters.map(|(ty, reg)| Inst::unary(Op::Param, ty, Reg::NONE, reg)).into();
    let call = |sym| Inst { sym, ..Inst::new(Op::Call, Ty::I64) };
    let argument = |(ty, reg)| Inst::unary(Op::Arg, ty, reg, Reg::NONE);
    for (variable, index) in shared {
        let (to, from, imm) = (main.new_reg(), main.new_reg(), linker.module.data[index].size as i64);
        code.extend([Inst::address(variable, 0, to), Inst::address(Sym::data(index), 0, from)]);
        code.push(Inst { imm, ..Inst::binary(Op::MemCopy, Ty::I64, to, from, Reg::NONE) });
    }
    for destructor in destructors {
        let (address, (atexit, _)) = (main.new_reg(), linker.library_function("atexit")?);
        code.extend([Inst::address(destructor, 0, address), argument((Ty::I64, address)), call(atexit)]);
    }
    let status = main.new_reg();
    for callee in constructors.into_iter().chain([Sym::procedure(old)]) {
        let wanted = match callee.kind() {
            iloc::SymKind::Procedure(index) => linker.module.procedures[index].parameters().len(),
            _ => 0,
        };
        code.extend(parameters.into_iter().take(wanted).map(argument));
        code.push(call(callee));
    }
    let old = &mut linker.module.procedures[old];
    old.name = "main.body".into();
    code.push(if old.results.is_empty() {
        Inst::constant(0, status)
    } else {
        Inst::unary(Op::Result, Ty::I32, Reg::NONE, status)
    });
    code.extend([argument((Ty::I32, status)), Inst::new(Op::Return, Ty::I64)]);
    main.results.push(Ty::I32);
    main.push_block(Block::new(code, []));
    main.canonicalize(Dialect::Native);
    linker.add_procedure(main);
    Ok(())
}

/// The functions in every unit's array of this name, by priority.
fn listed(linker: &mut Linker, name: &str) -> Result<Vec<Sym>> {
    let mut functions = Vec::new();
    for (index, unit) in linker.units.iter().enumerate() {
        for global in unit.globals.iter().filter(|global| global.name == name) {
            let Body::Variable(list) = &global.body else { continue };
            for &entry in elements(unit, list.value) {
                match elements(unit, entry).iter().map(|field| field.operand).collect::<Vec<_>>()[..] {
                    [Operand::Number(priority), Operand::Global(id, 0), ..] => {
                        functions.push((priority, linker.address((index, id))?.0));
                    }
                    _ => bail!("{}: an entry of `{name}` is not a priority and a function", unit.name),
                }
            }
        }
    }
    functions.sort_by_key(|&(priority, _)| priority);
    Ok(functions.into_iter().map(|(_, function)| function).collect())
}

fn elements<'a>(unit: &'a Unit, value: Value) -> &'a [Value] {
    match value.operand {
        Operand::Constant(index) => match &unit.constants[index as usize] {
            Constant::Elements(elements) => elements,
            _ => &[],
        },
        _ => &[],
    }
}
