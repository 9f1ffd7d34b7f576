//! `acme-drive db`

use crate::database::{Database, Row, Summary};
use crate::destination::{DATABASE, locate};
use crate::plan::Plan;
use crate::units::grouped;
use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, arg_required_else_help = true)]
pub struct Db {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    list: Option<List>,
}

#[derive(Args)]
struct List {
    /// A search's destination folder, or the database in it
    #[arg(value_name = "DIR")]
    path: PathBuf,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// List the searches made, with the best of each (the default)
    List(List),
    /// Print every evaluation
    Export {
        /// A search's destination folder, or the database in it
        #[arg(value_name = "DIR")]
        path: PathBuf,
        /// A table with a header, or an array of objects
        #[arg(long, value_enum, default_value = "csv")]
        format: Format,
    },
    /// Add other databases to one; doing so twice adds nothing
    Merge {
        /// The folder of the database to add to, which need not exist
        #[arg(value_name = "DIR")]
        into: PathBuf,
        /// Folders or databases to add
        #[arg(required = true)]
        from: Vec<PathBuf>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Csv,
    Json,
}

impl Db {
    pub fn run(self) -> Result<()> {
        match self.action.or(self.list.map(Action::List)) {
            Some(Action::List(List { path, json })) => {
                let searches = Database::open(&locate(&path, DATABASE)?)?.searches()?;
                if json { super::write_json(&searches) } else { acme_cli::write_stdout(list(&searches)) }
            }
            Some(Action::Export { path, format }) => {
                match export(&Database::open(&locate(&path, DATABASE)?)?, format) {
                    Err(error) if is_closed_pipe(&error) => Ok(()),
                    result => result,
                }
            }
            Some(Action::Merge { into, from }) => {
                let sources = from.iter().map(|path| Database::open(path)).collect::<Result<Vec<_>>>()?;
                let mut database = if into.is_file() { Database::open(&into) } else { Database::create(&into) }?;
                let added = sources.iter().map(|source| database.merge(source)).sum::<Result<u64>>()?;
                acme_cli::report(format_args!("added {} evaluations to {}", grouped(added), into.display()));
                Ok(())
            }
            None => unreachable!("clap shows the help"),
        }
    }
}

fn list(searches: &[Summary]) -> String {
    let entry = |summary: &Summary| {
        let Summary { search, started, description, finished, evaluations, best, sequence } = summary;
        let sequence = sequence.as_deref().map(Plan::abbreviate);
        let best = best.zip(sequence).map(|(best, sequence)| format!(", best {}: {sequence}", grouped(best as u64)));
        format!(
            "search {search}  {started}  {}  {}  key {:.8}{}\n  {}\n  {} evaluations{}\n",
            description.program.escape_debug(),
            description.objective,
            description.key,
            if *finished { "" } else { "  (unfinished)" },
            description.settings,
            grouped(*evaluations as u64),
            best.unwrap_or_default(),
        )
    };
    searches.iter().map(entry).collect()
}

fn export(database: &Database, format: Format) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Csv => {
            let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(&mut out);
            table.write_record(["search", "key", "program", "objective", "sequence", "score", "tie_break"])?;
            database.for_each_row(|row| {
                Ok(table.serialize(Row { program: as_text(row.program), objective: as_text(row.objective), ..row })?)
            })?;
            table.flush()?;
        }
        Format::Json => {
            let mut separator = "";
            write!(out, "[")?;
            database.for_each_row(|row| {
                Ok(write!(out, "{}\n{}", std::mem::replace(&mut separator, ","), serde_json::to_string(&row)?)?)
            })?;
            writeln!(out, "\n]")?;
        }
    }
    Ok(out.flush()?)
}

/// Keeps a spreadsheet from taking a cell for a formula.
fn as_text(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref::<csv::Error>().map(csv::Error::kind) {
        Some(csv::ErrorKind::Io(cause)) => Some(cause),
        _ => error.downcast_ref(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
