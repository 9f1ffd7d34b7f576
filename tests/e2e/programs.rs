//! Whole programs do what their native builds do, however they are optimized and run, and every way of counting
//! their operations agrees.
//!
//! Each C or Fortran file in `tests/programs` is a test. A comment in its first lines may give `args: a b c`, and a
//! file `NAME.in` beside it is its standard input. `ACME_SEQUENCES` sets the number of random sequences for each
//! program, `ACME_SEED` picks others, and `ACME_PROGRAM` keeps only the programs whose names contain it.

use anyhow::{Context, Result, ensure};
use iloc_passes::{LOSE_COUNTS, PASSES, STANDARD};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

/// Compiling C costs far more than interpreting, so only one sequence in this many goes through it.
const SEQUENCES_PER_C_BUILD: u64 = 8;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn tool(name: &str) -> Command {
    Command::new(Path::new(env!("CARGO_BIN_EXE_iloc-run")).with_file_name(name))
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn sorted_entries(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// The standard output of a command that must succeed.
fn succeed(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

fn ensure_same(how: &str, actual: &Output, expected: &Output) -> Result<()> {
    let [actual_text, expected_text] = [actual, expected].map(|output| String::from_utf8_lossy(&output.stdout));
    ensure!(
        actual.stdout == expected.stdout && actual.status == expected.status,
        "{how}, it ends with {} (natively, {}); first differing line and the native one: {:?}\n{}",
        actual.status,
        expected.status,
        actual_text.lines().zip(expected_text.lines()).find(|(actual, expected)| actual != expected),
        String::from_utf8_lossy(&actual.stderr),
    );
    Ok(())
}

/// A source file, one input for it, and a folder for what is made from it.
struct Program {
    source: PathBuf,
    args: Vec<String>,
    scratch: TempDir,
}

impl Program {
    fn new(source: PathBuf, args: Vec<String>, stdin: &[u8]) -> Program {
        let program = Program { source, args, scratch: TempDir::new().unwrap() };
        fs::write(program.file("stdin"), stdin).unwrap();
        program
    }

    fn test_program(source: PathBuf) -> Program {
        let text = fs::read_to_string(&source).unwrap();
        let args = text.lines().take(10).find_map(|line| line.split_once("args: ")).map_or("", |(_, args)| args);
        let args = args.trim_end_matches("*/").split_whitespace().map(str::to_owned).collect();
        let stdin = fs::read(source.with_extension("in")).unwrap_or_default();
        Program::new(source, args, &stdin)
    }

    fn benchmark(folder: &Path, training: bool) -> Program {
        let project: Value = toml::from_str(&fs::read_to_string(folder.join("acme.toml")).unwrap()).unwrap();
        let run = &project[if training { "train" } else { "test" }][0];
        let args = serde_json::from_value::<Option<_>>(run["args"].clone()).unwrap().unwrap_or_default();
        let stdin = run["stdin"].as_str().map_or(Vec::new(), |file| fs::read(folder.join(file)).unwrap());
        Program::new(folder.join(project["sources"][0].as_str().unwrap()), args, &stdin)
    }

    fn name(&self) -> &str {
        self.source.file_name().unwrap().to_str().unwrap()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn save(&self, name: &str, contents: Vec<u8>) -> Result<PathBuf> {
        fs::write(self.file(name), contents)?;
        Ok(self.file(name))
    }

    fn with_input<'a>(&self, command: &'a mut Command) -> Result<&'a mut Command> {
        Ok(command.args(&self.args).stdin(File::open(self.file("stdin"))?).current_dir(&self.scratch))
    }

    fn stats(&self) -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(self.file("stats.json"))?)?)
    }

    fn run_natively(&self) -> Result<Output> {
        let (compiler, level) = match self.source.extension().is_some_and(|extension| extension == "c") {
            true => (PathBuf::from("cc"), "-O0"),
            false => (iloc::runtime::flang().map_err(anyhow::Error::msg)?, "-O2"),
        };
        let mut compiler = Command::new(compiler);
        succeed(
            compiler
                .arg(&self.source)
                .args([level, "-ffp-contract=off", "-o", "native", "-lm"])
                .current_dir(&self.scratch),
        )?;
        Ok(self.with_input(&mut Command::new(self.file("native")))?.output()?)
    }

    fn compile(&self) -> Result<PathBuf> {
        self.save("unoptimized.iloc", succeed(tool("iloc-cc").arg(&self.source).current_dir(&self.scratch))?)
    }

    fn profile(&self, iloc: &Path) -> Result<PathBuf> {
        let profiled = succeed(self.with_input(tool("iloc-run").arg("--profile").arg(iloc).arg("--"))?)?;
        self.save("profiled.iloc", profiled)
    }

    fn optimize(&self, iloc: &Path, sequence: &[&str]) -> Result<PathBuf> {
        sequence.iter().try_fold(iloc.to_owned(), |iloc, pass| {
            self.save("optimized.iloc", succeed(tool(pass).stdin(File::open(iloc)?))?)
        })
    }

    /// What the program did, and the operations that it executed.
    fn interpret(&self, iloc: &Path) -> Result<(Output, u64)> {
        let mut interpreter = tool("iloc-run");
        let output =
            self.with_input(interpreter.arg(iloc).args(["--check", "--stats", "stats.json", "--"]))?.output()?;
        let stats = self.stats().with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        Ok((output, stats["operations"].as_u64().context("no count")?))
    }

    /// Like [`Self::interpret`].
    fn run_through_c(&self, iloc: &Path, optimization: &str) -> Result<(Output, u64)> {
        let module = acme_cli::read_file(iloc, None)?;
        let c = self.save("counted.c", succeed(tool("iloc-to-c").arg("--count").arg(iloc))?)?;
        let (executable, counts) = (self.file("counted"), self.file("counts"));
        succeed(
            Command::new("cc").args([optimization, "-o"]).args([&executable, &c]).args(iloc_c::link_flags(&module)),
        )?;
        let output = self.with_input(Command::new(executable).env(iloc_c::COUNTS_VARIABLE, &counts))?.output()?;
        Ok((output, iloc_c::read_counts(&module, &counts)?.operations))
    }

    /// Checks one sequence, through C too if given a flag for `cc`. True if `eve` knew the exact count.
    fn check_sequence(&self, profiled: &Path, sequence: &[&str], native: &Output, cc: Option<&str>) -> Result<bool> {
        let optimized = self.optimize(profiled, sequence)?;
        let (output, executed) = self.interpret(&optimized)?;
        ensure_same("interpreted", &output, native)?;

        if let Some(optimization) = cc {
            let (output, counted) = self.run_through_c(&optimized, optimization)?;
            ensure_same("through C", &output, native)?;
            ensure!(counted == executed, "C counted {counted} operations, but the interpreter {executed}");
        }

        succeed(tool("eve").arg(&optimized).arg("--stats").arg(self.file("stats.json")))?;
        let stats = self.stats()?;
        let exact = stats["source"] == "exact";
        ensure!(!exact || stats["operations"] == executed, "eve says {stats}, but it executed {executed}");
        Ok(exact)
    }

    /// Checks fixed and random sequences, and gives for each random one that should keep its counts whether `eve` was exact.
    fn check(&self) -> Result<Vec<bool>> {
        let native = self.run_natively()?;
        ensure!(native.status.code().is_some() && !native.stdout.is_empty(), "the native build gave {native:?}");
        let profiled = self.profile(&self.compile()?)?;
        let check = |sequence: &[&str], cc| {
            self.check_sequence(&profiled, sequence, &native, cc)
                .with_context(|| format!("after [{}]", sequence.join(",")))
        };

        ensure!(check(&[], Some("-O0"))?, "a fresh profile is not exact");
        ensure!(check(&["sccp", "dce", "peel"], None)?, "sccp | dce | peel lost the exact counts");
        check(STANDARD, None)?;

        let mut random = ChaCha8Rng::seed_from_u64(setting("ACME_SEED", 1));
        random.set_stream(self.name().bytes().fold(0, |hash: u64, byte| hash.rotate_left(7) ^ u64::from(byte)));
        (0..setting("ACME_SEQUENCES", 5))
            .map(|index| {
                let length = random.random_range(4..=14);
                let sequence: Vec<_> = (0..length).map(|_| PASSES.choose(&mut random).unwrap().name).collect();
                let exact = check(&sequence, (index % SEQUENCES_PER_C_BUILD == 0).then_some("-O2"))?;
                Ok((!sequence.iter().any(|pass| LOSE_COUNTS.contains(pass))).then_some(exact))
            })
            .filter_map(Result::transpose)
            .collect()
    }
}

/// Reports every program that fails, not only the first.
fn check_all(programs: impl Iterator<Item = Program>) {
    let wanted = std::env::var("ACME_PROGRAM").unwrap_or_default();
    let (mut failures, mut exactness) = (Vec::new(), Vec::new());
    for program in programs.filter(|program| program.name().contains(&wanted)) {
        match program.check() {
            Ok(exact) => exactness.extend(exact),
            Err(error) => failures.push(format!("{}: {error:#}", program.name())),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(!exactness.is_empty() || !wanted.is_empty(), "no program was found");
    let exact = exactness.iter().filter(|&&exact| exact).count();
    assert!(exact * 10 >= exactness.len() * 9, "eve was exact on only {exact} of {} sequences", exactness.len());
}

#[test]
fn test_programs_behave_as_native_builds_after_any_sequence() {
    let is_source = |path: &PathBuf| path.extension().is_some_and(|end| end == "c" || end == "f" || end == "f90");
    check_all(sorted_entries("tests/programs").into_iter().filter(is_source).map(Program::test_program));
}

#[test]
fn benchmarks_behave_as_native_builds_after_any_sequence() {
    let folders = sorted_entries("benchmarks").into_iter().filter(|path| path.is_dir());
    check_all(folders.map(|folder| Program::benchmark(&folder, true)));
}

#[test]
fn optimized_nas_kernels_meet_the_class_s_values() -> Result<()> {
    for kernel in ["ep", "ft", "is", "mg"] {
        let program = Program::benchmark(&repository("benchmarks").join(kernel), false);
        let (output, _) = program.run_through_c(&program.optimize(&program.compile()?, STANDARD)?, "-O1")?;
        assert!(output.status.success() && output.stdout.ends_with(b"class S: verified\n"), "{kernel}: {output:?}");
    }
    Ok(())
}

#[test]
fn the_demos_iloc_behaves_as_its_source() -> Result<()> {
    for training in [true, false] {
        let program = Program::benchmark(&repository("benchmarks/fmin"), training);
        let (output, _) = program.interpret(&repository("benchmarks/fmin/fmin.iloc"))?;
        ensure_same("interpreted", &output, &program.run_natively()?).context("run `make demo-iloc`")?;
    }
    Ok(())
}
