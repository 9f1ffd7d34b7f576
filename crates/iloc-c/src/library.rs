//! What the C compiler should know about functions of the C library.

use crate::classes::Class;
use crate::value::{Value, value};
use iloc::{Inst, Ty};

/// Functions that compilers expand or reason about, by result and parameters: `p` is a pointer, `i` an `int`, `l` a
/// `long` or `size_t`, `f` a `float`, `d` a `double` and `v` nothing. Of the mathematical ones only those with exact
/// results are here, since a compiler may round `sin(1)` better than the library does.
const BUILTINS: &[(&str, &[&str])] = &[
    ("dd", &["sqrt", "fabs", "floor", "ceil", "trunc"]),
    ("ff", &["sqrtf", "fabsf", "floorf", "ceilf", "truncf"]),
    ("ddd", &["copysign"]),
    ("fff", &["copysignf"]),
    ("ii", &["abs"]),
    ("ll", &["labs", "llabs"]),
    ("pl", &["malloc"]),
    ("pll", &["calloc"]),
    ("vp", &["free"]),
    ("lp", &["strlen"]),
    ("ipp", &["strcmp"]),
    ("ippl", &["memcmp", "strncmp"]),
    ("ppi", &["strchr", "strrchr"]),
    ("ppil", &["memchr", "memset"]),
    ("ppp", &["strcpy"]),
    ("pppl", &["memcpy", "memmove"]),
];

/// Whether the process ends in it without running destructors.
pub fn skips_destructors(name: &str) -> bool {
    matches!(name, "_exit" | "_Exit" | "quick_exit")
}

fn class_of(letter: char) -> Class {
    match letter {
        'i' => Class::I32,
        'f' => Class::F32,
        'd' => Class::F64,
        _ => Class::I64,
    }
}

/// A call of the compiler's own version of `name`, if it has one of the type that the call uses.
pub fn builtin_call(name: &str, arguments: &[Inst], values: &[Value], results: &[Inst]) -> Option<Value> {
    let (letters, _) = BUILTINS.iter().find(|(_, names)| names.contains(&name))?;
    let (result, parameters) = (letters.chars().next()?, &letters[1..]);
    let agrees = |(inst, letter): (&Inst, char)| {
        matches!(inst.ty, Ty::I32 | Ty::I64 | Ty::F32 | Ty::F64) && Class::of(inst.ty) == class_of(letter)
    };
    let fits = arguments.len() == parameters.len()
        && results.len() <= (result != 'v') as usize
        && arguments.iter().zip(parameters.chars()).chain(results.iter().zip([result])).all(agrees);
    let pass = |(value, letter): (&Value, char)| {
        format!("{}{}", if letter == 'p' { "(void *)" } else { "" }, value.to(class_of(letter)))
    };
    fits.then(|| {
        let passed = values.iter().zip(parameters.chars()).map(pass).collect::<Vec<_>>().join(", ");
        let cast = if result == 'v' { "void" } else { class_of(result).c_type() };
        value!(class_of(result), "({cast})__builtin_{name}({passed})")
    })
}
