//! The commands that build a winner, as a rule for `make`.

use super::baselines::Plain;
use super::commands::{Facts, Line, Product};
use super::{Parts, Toolchain};
use anyhow::{Result, ensure};

/// Where the recipe keeps what it makes on the way, and its target.
const WORK: &str = "acme-build";
const TARGET: &str = "acme-build/best";

/// Shell commands to run in the project's folder. One that goes on in the next line ends in `|`.
pub struct Recipe(Vec<String>);

impl Recipe {
    pub fn plain(toolchain: &Toolchain, plain: &Plain) -> Result<Recipe> {
        let (mut recipe, objects) = Recipe::compiling(toolchain, plain.product, &[], &plain.order)?;
        recipe.0.push(quote(&toolchain.link(&[], &objects, TARGET)?)?);
        Ok(recipe)
    }

    pub(super) fn tuned(toolchain: &Toolchain, order: &[usize], parts: &Parts, facts: Facts) -> Result<Recipe> {
        let Parts { front, filters, build, .. } = parts;
        let (Recipe(mut lines), modules) = Recipe::compiling(toolchain, Product::Module, front, order)?;
        let [mut module, tuned, object] = ["whole.bc", "best.bc", "best.o"].map(|name| format!("{WORK}/{name}"));
        lines.push(quote(&toolchain.combine(&modules, &module)?)?);
        for (index, &pass) in filters.iter().enumerate() {
            let input = if index == 0 { format!(" < {module}") } else { String::new() };
            let output = if index + 1 == filters.len() { format!("> {tuned}") } else { "|".into() };
            lines.push(format!("{}{input} {output}", quote(&toolchain.filter_of(pass, facts)?)?));
        }
        if !filters.is_empty() {
            module = tuned;
        }
        lines.push(quote(&toolchain.build(build, &module, &object)?)?);
        lines.push(quote(&toolchain.link(&[], &[object], TARGET)?)?);
        Ok(Recipe(lines))
    }

    fn compiling(
        toolchain: &Toolchain,
        product: Product,
        options: &[String],
        order: &[usize],
    ) -> Result<(Recipe, Vec<String>)> {
        let compiled = (0..order.len()).map(|source| toolchain.compile(source, product, options, WORK));
        let (lines, files): (Vec<_>, Vec<_>) = compiled.collect::<Result<_>>()?;
        let lines = order.iter().map(|&source| quote(&lines[source]));
        Ok((Recipe(std::iter::once(Ok(format!("mkdir -p {WORK}"))).chain(lines).collect::<Result<_>>()?), files))
    }

    pub fn script(&self) -> String {
        self.0.join("\n")
    }

    /// The target is phony, since only the compiler knows which headers it depends on.
    pub fn rule(&self) -> String {
        let line =
            |line: &String| format!("\t{}{}\n", line.replace('$', "$$"), if line.ends_with('|') { " \\" } else { "" });
        format!(".PHONY: {TARGET}\n{TARGET}:\n{}", self.0.iter().map(line).collect::<String>())
    }
}

fn quote(line: &Line) -> Result<String> {
    ensure!(!line.iter().any(|word| word.contains('\n')), "a Makefile cannot hold the line break in {line:?}");
    crate::units::shell_words(line)
}
