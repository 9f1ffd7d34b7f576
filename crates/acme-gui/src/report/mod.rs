//! `acme-drive report`: one page that says what won, and why.

mod progress;

use crate::form::command_line;
use crate::stages::{Measure, Stage, Stages};
use acme_driver::database::{Database, History};
use acme_driver::destination::{self, KEPT_INPUT, REPORT};
use acme_driver::plan::Step;
use acme_driver::record::{Outcome, Record};
use acme_driver::stop::{Cancel, Interrupted};
use acme_driver::units::{grouped, ratio};
use acme_page::{Cell, document, escape, figures, paragraph, section, table};
use anyhow::{Context, Result, ensure};
use std::path::Path;

/// It moves to the folder that the search was started in.
pub fn write(folder: &Path, cancel: &Cancel) -> Result<()> {
    let record = Record::read(folder)?;
    let result = &record.result;
    let mut history = History::default();
    history.update(&Database::open(folder)?)?;
    let absolute = std::path::absolute(folder)?;

    let mut body = vec![
        section("Result", &summary(&record)?),
        section("Progress", &progress::graph(&history.under(&record.key), record.base())),
    ];
    match &result.toolchain {
        Some(toolchain) => body.push(section(
            "Toolchain",
            &format!("<pre>{}</pre>", escape(&format!("  sequence     {}\n{toolchain}", result.sequence))),
        )),
        None => body.extend([
            contributions_or_why_not(&record, &absolute, cancel)?,
            section("Training against test input", &inputs(result)),
        ]),
    }
    let page = document("report", &result.program, &body);
    destination::install(&absolute, &[(REPORT, Some(page.as_bytes()))])?;
    acme_cli::write_stdout(format!("{}\n", folder.join(REPORT).display()))
}

fn summary(record: &Record) -> Result<String> {
    let result = &record.result;
    let of = |base, name| format!("{:.3} of {name}", ratio(result.best, base));
    let settled = ratio(result.settled_without_running, result.evaluations) * 100.0;
    let figures = figures(&[
        ("Best", grouped(result.best), result.objective.clone()),
        ("Standard sequence", grouped(result.standard), format!("best is {}", of(result.standard, "this"))),
        ("Unoptimized", grouped(result.unoptimized), format!("best is {}", of(result.unoptimized, "this"))),
        ("Evaluations", grouped(result.evaluations), format!("{settled:.1}% without running")),
    ]);
    let verdict = match result.verified {
        true => paragraph("verified", "Verified: on every run, the winner does what the unoptimized one does."),
        false => paragraph("warning", "Unverified: the program was never run, and all counts are static estimates."),
    };
    let warnings: String = result.warnings.iter().map(|text| paragraph("warning", text)).collect();
    let pipeline = escape(result.pipeline().unwrap_or("(no pass)"));
    let ending = format!("The search (--algorithm {}) ended because {}.", result.algorithm, result.ending);
    Ok(format!(
        "{figures}{verdict}{warnings}<h3>Pipeline</h3><pre>{pipeline}</pre><h3>Command</h3><pre>{}</pre>{}",
        escape(&command_line("search", &record.arguments)?),
        paragraph("note", &ending),
    ))
}

fn contributions_or_why_not(record: &Record, folder: &Path, cancel: &Cancel) -> Result<String> {
    match contributions(record, folder, cancel) {
        Err(error) if !error.is::<Interrupted>() => {
            let text = format!("each pass's and procedure's share is left out: {error:#}");
            acme_driver::cli::warn(&text);
            Ok(section("Contributions", &paragraph("warning", &text)))
        }
        contributions => contributions,
    }
}

/// Replays the winner, which needs the program as it was.
fn contributions(record: &Record, folder: &Path, cancel: &Cancel) -> Result<String> {
    let (search, result) = (record.search()?, &record.result);
    // If that is gone, absolute paths still hold, and others fail with their names.
    std::env::set_current_dir(&record.directory).ok();
    let input = Some(folder.join(KEPT_INPUT)).filter(|path| path.exists());
    let project = search.project(input).context("put the program back, or search again")?;
    let sequence = acme_driver::Plan::parse(&result.sequence, &project.catalog)?.steps();
    let stages = Stages::new(project, &search.options.scoring, cancel)?;
    let is_steady = stages.reference().steady;
    // A plan may have a hundred steps, so only the latest stage is kept whole.
    let (first, mut latest) = (stages.unoptimized(), None);
    let mut totals = vec![(None, first.total)];
    for (index, step) in sequence.iter().enumerate() {
        let stage = stages.after(latest.as_ref().unwrap_or(first), index, step, cancel)?;
        totals.push((Some(step), latest.insert(stage).total));
    }
    let last = latest.as_ref().unwrap_or(first);
    ensure!(
        !is_steady || (first.total.score, last.total.score) == (result.unoptimized, result.best),
        "the program, its input or ACME has changed since the search; search again"
    );
    let order = "Each pass is credited with the change at its own step. One that gains little may be there for what \
                 it lets a later one do.";
    Ok(section("What each pass contributed", &(by_pass(&totals, result) + &paragraph("note", order)))
        + &section("What each procedure contributed", &by_procedure(first, last, result)))
}

/// Each saving as a number, and as a bar on a scale that all share.
fn savings(scores: &[(u64, u64)]) -> impl Iterator<Item = (Cell, Cell)> {
    let largest = scores.iter().map(|(before, after)| before.abs_diff(*after)).max().unwrap_or(0).max(1) as f64;
    scores.iter().map(move |&(before, after)| {
        let sign = if after > before { "−" } else { "" };
        let bar = Cell::Bar((before as f64 - after as f64) / largest);
        (Cell::Number(format!("{sign}{}", grouped(before.abs_diff(after)))), bar)
    })
}

fn by_pass(totals: &[(Option<&Step>, Measure)], result: &Outcome) -> String {
    let earlier = std::iter::once(&totals[0]).chain(totals);
    let scores: Vec<_> = earlier.zip(totals).map(|((_, before), (_, after))| (before.score, after.score)).collect();
    let rows =
        totals.iter().zip(&scores).zip(savings(&scores)).map(|(((step, total), &(before, after)), (saved, bar))| {
            let (name, summary) = step.map_or(("(input)".into(), "Unoptimized"), |step| (step.label(), step.summary()));
            let (name, summary) = (Cell::Code(name), Cell::Text(summary.into()));
            [name, summary, Cell::count(total.size), Cell::count(after), Cell::change(before, after), saved, bar]
        });
    table(["Pass", "What it does", "Size", &result.objective, "Change", "Saved", ""], &rows.collect::<Vec<_>>())
}

fn by_procedure(first: &Stage, last: &Stage, result: &Outcome) -> String {
    let (was, is) = (first.indices(), last.indices());
    let measure = |stage: &Stage, index: Option<&usize>| index.map(|&at| stage.measures[at]).unwrap_or_default();
    let added = last.program.module.procedures.iter().filter(|procedure| !was.contains_key(&*procedure.name));
    let procedures = first.program.module.procedures.iter().chain(added);
    let mut procedures: Vec<_> =
        procedures.map(|it| (it, (measure(first, was.get(&*it.name)), measure(last, is.get(&*it.name))))).collect();
    let all = procedures.len();
    procedures.retain(|(_, (before, after))| before.score > 0 || after.score > 0);
    procedures.sort_by_key(|(_, (before, after))| after.score as i128 - before.score as i128);
    let scores: Vec<_> = procedures.iter().map(|(_, (before, after))| (before.score, after.score)).collect();
    let rows = procedures.iter().zip(savings(&scores)).map(|((procedure, (before, after)), (saved, bar))| {
        let size = Cell::Number(format!("{} → {}", grouped(before.size), grouped(after.size)));
        let (name, change) = (Cell::Code(procedure.name.to_string()), Cell::change(before.score, after.score));
        [name, size, Cell::count(before.score), Cell::count(after.score), change, saved, bar]
    });
    let mut note = format!("Scores are in {}.", result.objective);
    if procedures.len() < all {
        note += &format!(" Left out: {} that never ran.", all - procedures.len());
    }
    let headings = ["Procedure", "Size", "Unoptimized", "Best", "Change", "Saved", ""];
    table(headings, &rows.collect::<Vec<_>>()) + &paragraph("note", &note)
}

fn inputs(result: &Outcome) -> String {
    if result.runs.is_empty() {
        return paragraph("note", "The program was never run.");
    }
    let rows = result.runs.iter().map(|run| {
        let role = Cell::Text(if run.training { "training" } else { "test" }.into());
        let (change, bar) = (Cell::change(run.unoptimized, run.best), Cell::Bar(run.gain.max(-1.0)));
        [Cell::Code(run.name.clone()), role, Cell::count(run.unoptimized), Cell::count(run.best), change, bar]
    });
    let note = match result.runs.iter().all(|run| run.training) {
        true => "Operations executed. Add a [[test]] run to acme.toml to see whether the gain holds on other input.",
        false => {
            "Operations executed. Only training runs guided the search, so test runs show whether it carries over."
        }
    };
    table(["Run", "Role", "Unoptimized", "Best", "Change", ""], &rows.collect::<Vec<_>>()) + &paragraph("note", note)
}
