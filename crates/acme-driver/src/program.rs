//! ILOC in both of its forms.

use crate::plan::Step;
use crate::project::is_iloc;
use crate::stop::Cancel;
use crate::tools::{self, ToolFailure};
use anyhow::{Context, Result, anyhow};
use iloc::Module;
use std::io::Read;
use std::path::Path;

/// The text that goes to the executables, and the module that it reads as.
#[derive(Clone, Debug)]
pub struct Program {
    pub text: Vec<u8>,
    pub module: Module,
}

impl Program {
    /// Reads a user's file, or else standard input.
    pub fn read(path: Option<&Path>, dialect: Option<&str>) -> Result<Program> {
        let name = path.map_or("<stdin>".into(), |path| path.display().to_string());
        let mut text = Vec::new();
        match path {
            Some(path) => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut text)),
            None => std::io::stdin().read_to_end(&mut text),
        }
        .with_context(|| format!("cannot read {name}"))?;
        let dialect = dialect.map(str::parse).transpose().map_err(anyhow::Error::msg)?;
        let module = acme_cli::parse_module(&name, &text, dialect).map_err(|error| {
            let kinds = "C (.c), Fortran (.f, .f90 and the like), LLVM IR (.ll) or ILOC";
            let advice = format!("{name} is not {kinds}; name such a file, or a project's folder");
            match path.is_none_or(is_iloc) {
                true => error,
                false if text.contains(&0) => anyhow!("{advice}"),
                false => anyhow!("{advice}\nRead as ILOC: {error}"),
            }
        })?;
        // Printing records the dialect, so that the filters need no flag.
        Ok(if dialect.is_some() { Program::print(module) } else { Program { text, module } })
    }

    /// Reads what a tool wrote. Bad ILOC is a [`ToolFailure`].
    pub fn parse(text: Vec<u8>) -> Result<Program> {
        match acme_cli::parse_module("<output>", &text, None) {
            Ok(module) => Ok(Program { text, module }),
            Err(error) => Err(ToolFailure(format!("the output is not valid ILOC: {error:#}")).into()),
        }
    }

    pub fn print(module: Module) -> Program {
        Program { text: iloc::text::print(&module).into_bytes(), module }
    }

    /// What the executables of `steps` make of it.
    pub fn through_steps(&self, steps: &[Step], cancel: &Cancel) -> Result<Program> {
        Program::parse(tools::apply(steps, &self.text, cancel)?)
    }

    /// Likewise, with each step cut down to what fits the code that it meets, and the steps so taken. `misfit` hears of
    /// those that were written for other code, as after an edit or without an earlier step.
    pub fn through_fitted(
        &self,
        steps: &[Step],
        mut misfit: impl FnMut(&Step),
        cancel: &Cancel,
    ) -> Result<(Vec<Step>, Program)> {
        let (mut taken, mut program) = (Vec::new(), self.clone());
        // Only a module pass changes which procedures there are, but weights depend on every pass before them.
        for part in steps.chunk_by(|a, b| !a.is_whole_module() && !matches!(b, Step::Weigh(_))) {
            let start = taken.len();
            for step in part {
                let fitted = step.clone().fitted_to(&program.module);
                if fitted.as_ref() != Some(step) {
                    misfit(step);
                }
                taken.extend(fitted);
            }
            program = program.through_steps(&taken[start..], cancel)?;
        }
        Ok((taken, program))
    }
}

/// The lines that differ between two texts, with some context.
pub fn diff(before: &str, after: &str, names: [&str; 2]) -> String {
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(before, after);
    diff.unified_diff().header(names[0], names[1]).to_string()
}
