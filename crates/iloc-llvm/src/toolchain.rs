//! Runs clang and flang.

use crate::ir::{Body, Constant, Kind, Operand, Type, Unit};
use acme_cli::compiler::{Flag, Language, operand, program};
use anyhow::{Context, Result, anyhow, bail, ensure};
use iloc::Module;
use iloc::runtime::find_programs;
use rayon::prelude::*;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const OLDEST_CLANG: u32 = 15;

/// Keep the arithmetic and the library calls as the source wrote them.
const C_FLAGS: [&str; 5] =
    ["-ffp-contract=off", "-U_FORTIFY_SOURCE", "-fno-stack-protector", "-fno-discard-value-names", "-fno-pic"];
/// `-O0` would leave out the bodies of C99 inline functions, and expand `always_inline` ones.
const UNOPTIMIZED_C_FLAGS: [&str; 6] =
    ["-O1", "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers", "-D__NO_INLINE__"];
/// `-O0` would leave array assignments and reductions to the runtime, which is slow, uncounted, and rounds otherwise
/// than every other level. Only a limit of 0 holds back LLVM's passes.
const UNOPTIMIZED_FORTRAN_FLAGS: [&str; 5] =
    ["-O1", "-mllvm", "-opt-bisect-limit=0", "-mllvm", "-opt-bisect-verbose=false"];
/// Old C that clang 15 and gcc 12 only warn about, and that later versions refuse.
const LENIENT_FLAGS: [&str; 7] = [
    "-Wno-unknown-warning-option",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=return-type",
];
const SCALAR_FLAGS: [&str; 2] = ["-fno-vectorize", "-fno-slp-vectorize"];

/// Sources to compile and link into one module.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub sources: Vec<PathBuf>,
    /// As for `cc`. `-lNAME` adds a library, and `-O2` asks for LLVM's own optimization, without vectors.
    pub flags: Vec<String>,
    pub libraries: Vec<String>,
    /// Where the compilers run, and so what sources and flags are relative to.
    pub directory: Option<PathBuf>,
    /// By default, the one that `ACME_CLANG` names, or else the newest on `PATH`.
    pub clang: Option<PathBuf>,
    /// Likewise, with `ACME_FLANG`.
    pub flang: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Compiled {
    pub module: Module,
    /// What the compilers said.
    pub warnings: String,
}

/// Separates a command line into compiler flags, and the files and options of `iloc-cc` itself.
pub fn split_flags(arguments: impl IntoIterator<Item = OsString>) -> (Vec<String>, Vec<OsString>) {
    let (mut flags, mut others) = (Vec::new(), Vec::new());
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy().into_owned();
        let is_long_flag = text.starts_with("--std") || text.starts_with("--sysroot");
        match text.as_str() {
            "--" => others.extend([argument].into_iter().chain(&mut arguments)),
            "-" | "-h" | "-V" => others.push(argument),
            _ if text.starts_with("-o") || text.starts_with("--") && !is_long_flag || !text.starts_with('-') => {
                others.push(argument)
            }
            _ => flags.extend(Flag::read(&text, || Some(arguments.next()?.display().to_string())).words()),
        }
    }
    (flags, others)
}

/// The LLVM IR of one source.
struct Translation {
    text: String,
    warnings: String,
}

impl Build {
    pub fn compile(&self) -> Result<Compiled> {
        ensure!(!self.sources.is_empty(), "there are no source files");
        for flag in Flag::all(&self.flags) {
            ensure!(flag.value.as_deref() != Some(""), "{} needs a value", flag.name);
        }
        let languages = self.sources.iter().map(|source| self.language(source)).collect::<Result<Vec<_>>>()?;
        let translations = self.translate(&languages)?;
        let names: Vec<String> = self.sources.iter().map(|source| source.display().to_string()).collect();
        let mut units = Vec::new();
        for (index, translation) in translations.iter().enumerate() {
            let mut unit = crate::parse::parse(&names[index], &translation.text, languages[index] == Language::Llvm)?;
            if languages[index] == Language::Fortran {
                shorten_source_path(&mut unit, &self.sources[index])?;
            }
            units.push(unit);
        }
        let mut module = crate::finish(&mut units)?;
        if let Some(level) = self.optimization() {
            crate::share_lowering(&mut module, matches!(&*level, "-Os" | "-Oz"));
        }
        let named = Vec::from_iter(Flag::values(&self.flags, "-l"));
        let implied = languages.contains(&Language::Cxx).then_some("stdc++");
        for library in self.libraries.iter().chain(&named).map(String::as_str).chain(implied) {
            if !["c", "m", "dl", "rt", "pthread"].contains(&library)
                && !module.libraries.iter().any(|had| had == library)
            {
                module.libraries.push(library.into());
            }
        }
        let mut warnings: String = translations.iter().map(|translation| translation.warnings.as_str()).collect();
        for folder in Flag::values(&self.flags, "-L") {
            warnings += &format!("warning: ILOC records no library folders; put {folder} in LIBRARY_PATH instead\n");
        }
        Ok(Compiled { module, warnings })
    }

    fn located(&self, source: &Path) -> PathBuf {
        self.directory.as_deref().unwrap_or(Path::new("")).join(source)
    }

    fn language(&self, source: &Path) -> Result<Language> {
        self.located(source).metadata().with_context(|| format!("cannot read {}", source.display()))?;
        Language::of(source).with_context(|| {
            format!("{} is not C (.c), Fortran (.f, .f90 and the like) or LLVM IR (.ll)", source.display())
        })
    }

    fn translate(&self, languages: &[Language]) -> Result<Vec<Translation>> {
        let needs_clang = languages.iter().any(|language| matches!(language, Language::C | Language::Cxx));
        let clang = if needs_clang { self.find_clang()? } else { PathBuf::new() };
        let (flang, modules) = match languages.contains(&Language::Fortran) {
            true => (self.find_flang()?, Some(tempfile::tempdir().context("cannot make a temporary folder")?)),
            false => (PathBuf::new(), None),
        };
        let translate = |index: usize| {
            let source = &self.sources[index];
            match (languages[index], &modules) {
                (Language::Llvm, _) => {
                    let bytes = std::fs::read(self.located(source));
                    let bytes = bytes.with_context(|| format!("cannot read {}", source.display()))?;
                    Ok(Translation { text: String::from_utf8_lossy(&bytes).into_owned(), warnings: String::new() })
                }
                (Language::Fortran, Some(modules)) => self.run(self.flang_command(&flang, modules.path()), source),
                _ => self.run(self.clang_command(&clang), source),
            }
        };
        let mut results: Vec<Result<Translation>> = (0..languages.len()).into_par_iter().map(translate).collect();
        // A Fortran file fails until the modules that it uses are compiled, so it is tried again while others succeed.
        let failed = |results: &[Result<Translation>]| -> Vec<usize> {
            (0..results.len())
                .filter(|&index| languages[index] == Language::Fortran && results[index].is_err())
                .collect()
        };
        let mut waiting = languages.iter().filter(|&&language| language == Language::Fortran).count();
        while let retried = failed(&results)
            && (1..waiting).contains(&retried.len())
        {
            waiting = retried.len();
            retried.into_iter().for_each(|index| results[index] = translate(index));
        }
        // The first failure may be only the effect of a later one.
        let failures = results.iter().filter_map(|result| Some(format!("{:#}", result.as_ref().err()?)));
        let failures = failures.collect::<Vec<_>>().join("\n");
        let advice = if failures.contains(".mod' was not found") { "\nName the files of its modules too." } else { "" };
        ensure!(failures.is_empty(), failures + advice);
        results.into_iter().collect()
    }

    fn find_flang(&self) -> Result<PathBuf> {
        self.flang.clone().map_or_else(iloc::runtime::flang, Ok).map_err(|message| anyhow!(message))
    }

    pub fn find_clang(&self) -> Result<PathBuf> {
        let setting = std::env::var_os("ACME_CLANG").filter(|name| !name.is_empty()).map(PathBuf::from);
        let candidates = match self.clang.clone().or(setting) {
            Some(named) => vec![(named, None)],
            None => find_programs("clang"),
        };
        let mut too_old = None;
        for (clang, version) in candidates {
            let version = version.map_or_else(|| version_of(&clang), Ok)?;
            if version >= OLDEST_CLANG {
                return Ok(clang);
            }
            too_old.get_or_insert(format!("{} is version {version}", clang.display()));
        }
        let found = too_old.unwrap_or("there is none on PATH".into());
        bail!(
            "C needs clang {OLDEST_CLANG} or later, and {found}: install one (such as clang-19), or name it in ACME_CLANG"
        )
    }

    /// The last `-O` flag, if it asks for optimization.
    fn optimization(&self) -> Option<String> {
        Flag::all(&self.flags).filter(Flag::is_level).last().map(|flag| flag.name).filter(|level| level != "-O0")
    }

    fn optimizes(&self) -> bool {
        self.optimization().is_some()
    }

    fn flags_for(&self, language: Language) -> impl Iterator<Item = String> {
        let is_given =
            move |flag: &Flag| flag.is_for(language, &self.sources) && (self.optimizes() || !flag.is_level());
        Flag::all(&self.flags).filter(is_given).flat_map(Flag::words)
    }

    fn clang_command(&self, clang: &Path) -> Command {
        let mut command = Command::new(program(clang));
        command.args(C_FLAGS).args(LENIENT_FLAGS);
        command.args(if self.optimizes() { &SCALAR_FLAGS[..] } else { &UNOPTIMIZED_C_FLAGS });
        command.args(self.flags_for(Language::C));
        command
    }

    fn flang_command(&self, flang: &Path, modules: &Path) -> Command {
        let mut command = Command::new(program(flang));
        command.arg("-ffp-contract=off").arg("-module-dir").arg(modules);
        command.args(if self.optimizes() { &SCALAR_FLAGS[..] } else { &UNOPTIMIZED_FORTRAN_FLAGS });
        command.args(self.flags_for(Language::Fortran));
        command
    }

    fn run(&self, mut command: Command, source: &Path) -> Result<Translation> {
        let compiler = Path::new(command.get_program()).display().to_string();
        command.args(["-S", "-emit-llvm", "-o", "-"]).arg(operand(source));
        if let Some(directory) = self.directory.as_ref().filter(|directory| !directory.as_os_str().is_empty()) {
            command.current_dir(directory);
        }
        let output = command.stdin(Stdio::null()).output().with_context(|| format!("cannot run {compiler}"))?;
        let warnings = String::from_utf8_lossy(&output.stderr).into_owned();
        ensure!(output.status.success(), "{} does not compile:\n{}", source.display(), warnings.trim_end());
        Ok(Translation { text: String::from_utf8_lossy(&output.stdout).into_owned(), warnings })
    }
}

fn version_of(clang: &Path) -> Result<u32> {
    let output =
        Command::new(clang).arg("--version").output().with_context(|| format!("cannot run {}", clang.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let major = text.split_once("clang version ").and_then(|(_, version)| version.split('.').next()?.parse().ok());
    major.with_context(|| format!("{} is not clang", clang.display()))
}

/// flang keeps its source's absolute path for messages at run time; this leaves the file's name.
fn shorten_source_path(unit: &mut Unit, source: &Path) -> Result<()> {
    let ending = [b"/", source.file_name().unwrap_or_default().as_encoded_bytes(), b"\0"].concat();
    for global in unit.globals.iter_mut().filter(|global| global.name.starts_with("_QQcl")) {
        if let Body::Variable(variable) = &mut global.body
            && let Operand::Constant(index) = variable.value.operand
            && let Constant::Bytes(bytes) = &mut unit.constants[index as usize]
            && bytes.starts_with(b"/")
            && bytes.ends_with(&ending)
        {
            *bytes = ending[1..].into();
            variable.value.ty = unit.types.intern(Kind::Array(bytes.len() as u64, Type::I8))?;
        }
    }
    Ok(())
}
