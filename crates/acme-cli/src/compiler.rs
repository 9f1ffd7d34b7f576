//! What is known of the compilers' command lines: which files are sources, and which language takes a flag.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    /// Only as far as it needs no exceptions.
    Cxx,
    Fortran,
    Llvm,
}

impl Language {
    /// The language of a source file, by its extension.
    pub fn of(path: &Path) -> Option<Language> {
        Language::with_extension(path.extension()?.to_str()?)
    }

    pub fn with_extension(extension: &str) -> Option<Language> {
        let is_fortran = ["f", "for", "f90", "f95", "f03", "f08"].contains(&&*extension.to_ascii_lowercase());
        match extension {
            "c" | "i" => Some(Language::C),
            "cc" | "cpp" | "cxx" => Some(Language::Cxx),
            "ll" => Some(Language::Llvm),
            _ => is_fortran.then_some(Language::Fortran),
        }
    }
}

/// Whether it is a source where ILOC may stand too. There `.i` is a course's ILOC, and C++ is not offered.
pub fn is_source(path: &Path) -> bool {
    Language::of(path).is_some_and(|language| language != Language::Cxx) && path.extension() != Some("i".as_ref())
}

/// A path that no compiler takes for options, and is otherwise as it was written, since `__FILE__` shows it.
pub fn operand(path: &Path) -> PathBuf {
    if path.to_string_lossy().starts_with(['-', '@']) { Path::new(".").join(path) } else { path.into() }
}

/// A compiler's path as it must be given from another directory.
pub fn program(path: &Path) -> PathBuf {
    let has_folder = path.components().count() > 1;
    std::path::absolute(path).ok().filter(|_| has_folder).unwrap_or(path.into())
}

/// Flags with a value, joined or in the next word.
const WITH_PATH: &[&str] = &["-I", "-L", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot"];
const WITH_NAME: &[&str] = &["-D", "-U", "-l"];
/// Flags whose value is the next word.
const WITH_WORD: &[&str] = &["-x", "-Xclang", "-Xflang", "-Xlinker", "-mllvm", "--sysroot"];

// How the flags start that each program takes. The first list to match decides.
const LINKER: &[&str] = &["-l", "-L", "-Wl,", "-Xlinker"];
#[rustfmt::skip]
const FORTRAN: &[&str] = &[
    "-std=f", "-ffixed-form", "-ffixed-line", "-ffree-form", "-fdefault-", "-fimplicit-none", "-fbackslash",
    "-fconvert=", "-fno-automatic", "-cpp", "-nocpp", "-Xflang",
];
#[rustfmt::skip]
const C: &[&str] = &[
    "-std=", "--std=", "-ansi", "-pedantic-errors", "-W", "-ggdb", "-pipe", "-Xclang",
    "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot",
    "-fstrict-aliasing", "-fno-strict-aliasing", "-fcommon", "-fsigned-char", "-funsigned-char", "-fno-builtin",
    "-fno-math-errno",
];
#[rustfmt::skip]
const BOTH: &[&str] = &[
    "-I", "-D", "-U", "-O", "-w", "-g", "-pedantic", "-fwrapv", "-ffp-contract=", "-ffast-math", "-fopenmp", "-march=",
    "-mtune=", "-static", "-pthread", "-rdynamic", "-no-pie",
];

/// Besides those for headers and for Fortran.
const MEANINGFUL: &[&str] =
    &["-D", "-U", "-std=", "-ansi", "-fwrapv", "-fno-strict-aliasing", "-funsigned-char", "-fsigned-char", "-fcommon"];

/// A flag for `cc`, with its value if that can be a word of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    pub name: String,
    pub value: Option<String>,
}

impl Flag {
    /// The flag that `word` starts. `next` is called if its value is the next word.
    pub fn read(word: &str, next: impl FnOnce() -> Option<String>) -> Flag {
        let joined = WITH_PATH.iter().chain(WITH_NAME).find_map(|name| Some((*name, word.strip_prefix(name)?)));
        let (name, value) = match joined.or(WITH_WORD.contains(&word).then_some((word, ""))) {
            Some((name, "")) => (name, Some(next().unwrap_or_default())),
            Some((name, value)) => (name, Some(value.into())),
            None => (word, None),
        };
        Flag { name: name.into(), value }
    }

    pub fn all(words: &[String]) -> impl Iterator<Item = Flag> {
        let mut words = words.iter();
        std::iter::from_fn(move || Some(Flag::read(words.next()?, || words.next().cloned())))
    }

    /// The values of the flags called `name`.
    pub fn values(words: &[String], name: &str) -> impl Iterator<Item = String> {
        Flag::all(words).filter(move |flag| flag.name == name).filter_map(|flag| flag.value)
    }

    /// As it is usually written.
    pub fn words(self) -> Vec<String> {
        match self.value {
            Some(value) if self.name.len() == 2 && !value.is_empty() => vec![self.name + &value],
            value => [self.name].into_iter().chain(value).collect(),
        }
    }

    /// Whether its words, run together, start in one of these ways.
    pub fn starts(&self, starts: &[impl AsRef<str>]) -> bool {
        let text = self.name.clone() + self.value.as_deref().unwrap_or_default();
        starts.iter().any(|start| text.starts_with(start.as_ref()))
    }

    /// Gives it another value, if that is a path and `locate` finds it.
    pub fn located(mut self, locate: impl FnOnce(&Path) -> Option<String>) -> Flag {
        let path = self.value.as_ref().filter(|_| WITH_PATH.contains(&&*self.name));
        self.value = path.and_then(|path| locate(path.as_ref())).or(self.value);
        self
    }

    pub fn is_level(&self) -> bool {
        self.name.starts_with("-O")
    }

    pub fn is_for_linker(&self) -> bool {
        self.starts(LINKER)
    }

    /// Whether no one would take it for anything but a compiler's.
    pub fn is_usual(&self) -> bool {
        [LINKER, FORTRAN, C, BOTH].iter().any(|list| self.starts(list))
            || self.name.len() > 2 && self.starts(&["-f", "-m"])
    }

    /// Whether a source may mean something else without it.
    pub fn is_meaningful(&self) -> bool {
        self.starts(MEANINGFUL) || self.starts(FORTRAN) || self.starts(WITH_PATH) && !self.is_for_linker()
    }

    /// Whether the compiler of `language` gets it, in a program of `sources`. One that is not listed is for C, if there
    /// is any, since flang refuses most.
    pub fn is_for(&self, language: Language, sources: &[impl AsRef<Path>]) -> bool {
        let is_c = |source: &_| matches!(Language::of(AsRef::as_ref(source)), Some(Language::C | Language::Cxx));
        match language {
            _ if self.is_for_linker() => false,
            _ if self.starts(FORTRAN) => language == Language::Fortran,
            Language::Fortran => !self.starts(C) && (self.starts(BOTH) || !sources.iter().any(is_c)),
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_gets_its_flags_with_their_values() {
        let line = "-I inc -include k.h -idirafterx -Xclang -O1 -std=f2018 -std=c11 -L lib -l z -funknown -D A";
        let words = Vec::from_iter(line.split(' ').map(String::from));
        let given = |language, sources: &[&str]| {
            let flags = Flag::all(&words).filter(|flag| flag.is_for(language, sources));
            Vec::from_iter(flags.flat_map(Flag::words)).join(" ")
        };
        let both = ["a.c", "b.F90"];
        assert_eq!(given(Language::C, &both), "-Iinc -include k.h -idirafter x -Xclang -O1 -std=c11 -funknown -DA");
        assert_eq!(given(Language::Fortran, &both), "-Iinc -std=f2018 -DA");
        assert_eq!(given(Language::Fortran, &["b.f"]), "-Iinc -std=f2018 -funknown -DA");
    }
}
