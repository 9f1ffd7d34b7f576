//! What the page can ask for.

use crate::examples::{examples, unpack};
use crate::explorer::{Explorer, Question};
use crate::form::{self, Form};
use crate::lock;
use crate::places::Places;
use crate::session::{Session, Task};
use acme_driver::Sequence;
use acme_driver::cli::Search;
use acme_driver::destination::{BEST_C, BEST_ILOC, BEST_PLAN, BEST_RULE, REPORT};
use acme_driver::record::Record;
use acme_driver::search;
use acme_driver::stop::Cancel;
use acme_driver::toolchain;
use anyhow::{Context, Result, ensure};
use clap::error::ContextKind;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

const PIPELINE: &str = "pipeline.sh";

pub enum Reply {
    Json(Value),
    File(&'static str, Vec<u8>),
    NotFound,
}

pub struct Api {
    session: Session,
    places: Places,
    /// What the user last typed, for a page that is opened again.
    form: Mutex<Form>,
    explored: Mutex<Option<String>>,
    /// The arguments of the last search started.
    started: Mutex<Vec<String>>,
    explorer: Mutex<Explorer>,
    /// The program that the explorer was last asked about, and what abandons its work on that.
    exploring: Mutex<(PathBuf, Cancel)>,
}

impl Api {
    pub fn new(path: Option<&Path>) -> Result<Api> {
        let form = Form { path: path.map(|path| path.display().to_string()).unwrap_or_default(), ..Form::default() };
        Ok(Api {
            session: Session::default(),
            places: Places::new(path)?,
            form: form.into(),
            explored: Mutex::default(),
            started: Mutex::default(),
            explorer: Mutex::default(),
            exploring: Mutex::default(),
        })
    }

    pub fn call(&self, name: &str, body: &[u8]) -> Result<Reply> {
        Ok(Reply::Json(match name {
            "setup" => self.setup(),
            "form" => json!(*lock(&self.form)),
            "list" => self.places.list(&parse::<String>(body)?)?,
            "example" => json!(unpack(&parse::<PathBuf>(body)?)?),
            "plan" => self.preview(parse(body)?),
            "state" => self.session.state(),
            "start" => {
                let form = parse(body)?;
                let task = self.task(&form)?;
                let arguments = task.arguments.clone();
                self.session.start(task)?;
                (*lock(&self.form), *lock(&self.started)) = (form, arguments);
                Value::Null
            }
            "stop" => {
                self.session.stop();
                Value::Null
            }
            "explore" => {
                let (form, question): (Form, Question) = parse(body)?;
                *lock(&self.explored) = Some(question.sequence.clone());
                let task = self.task(&form)?;
                let cancel = self.turn_explorer_to(&task.program);
                lock(&self.explorer).answer(task, &question, &cancel)?
            }
            _ => return Ok(Reply::NotFound),
        }))
    }

    /// Abandons any other program, which may never end.
    fn turn_explorer_to(&self, program: &Path) -> Cancel {
        let mut exploring = lock(&self.exploring);
        if exploring.0 != program {
            std::mem::replace(&mut *exploring, (program.into(), Cancel::default())).1.set();
        }
        exploring.1.clone()
    }

    /// Waits until the scores are saved and no program is left running.
    pub fn shut_down(&self) {
        lock(&self.exploring).1.set();
        self.session.shut_down();
        drop(lock(&self.explorer));
    }

    fn setup(&self) -> Value {
        let mut setup = form::describe();
        let example = |(path, language)| json!({ "path": path, "language": language });
        setup["examples"] = examples().into_iter().map(example).collect();
        setup["standard"] = json!(Sequence::standard());
        setup["explored"] = json!(*lock(&self.explored));
        setup
    }

    fn task(&self, form: &Form) -> Result<Task> {
        ensure!(!form.path.is_empty(), "choose a program first: a folder, a file or an example");
        let arguments = form.arguments()?;
        let search = Search::from_arguments(&arguments)?;
        ensure!(search.log.is_none() && search.stats.is_none(), "--log and --stats work only on the command line");
        let program = self.places.admit(&search.path)?;
        let project = search.project(None)?;
        for source in &project.sources {
            self.places.admit(&project.folder.join(source))?;
        }
        if let Some(file) = search.options.toolchain.as_deref().filter(|choice| !toolchain::is_shipped(choice)) {
            self.places.admit(file.as_ref())?;
        }
        let folder = search.options.destination(&project);
        let existing = (!form.database.is_empty()).then(|| form::plain_path(&form.database).into());
        Ok(Task { arguments, program, project, options: search.options, folder, existing })
    }

    /// Keeps the form, and tells what Start would do with it, or why it could not.
    fn preview(&self, form: Form) -> Value {
        if !self.session.is_running() {
            lock(&self.form).clone_from(&form);
        }
        let describe = |task: Task| {
            self.session.look_at(Some(&task));
            let toolchain = task.options.open_toolchain(&task.project)?;
            let alphabet =
                task.options.alphabet(toolchain.as_ref().map_or(&task.project.catalog, |it| it.catalog()))?;
            let settings = search::describe(&task.options, &alphabet, &task.options.settings(&alphabet)?);
            let mut command = form::command_line("search", &task.arguments)?;
            if let Some(existing) = &task.existing {
                ensure!(existing.exists(), "there is no database at {}; correct it, or clear it", existing.display());
                let paths = [&task.folder, existing].map(|path| form::plain_path(&path.to_string_lossy()));
                command = format!("{} && {command}", form::command_line("db merge", &paths)?);
            }
            let recorded = Record::read(&task.folder).map(|record| record.arguments).unwrap_or_default();
            let earlier = [recorded, lock(&self.started).clone()];
            // Unknown if no search ever delivered here; the page then goes by the database's settings.
            let is_known = earlier.iter().any(|arguments| !arguments.is_empty());
            let repeats = is_known.then(|| earlier.iter().any(|last| form::is_same_search(last, &task.arguments)));
            anyhow::Ok(json!({ "command": command, "folder": task.folder, "settings": settings, "repeats": repeats }))
        };
        if form.path.is_empty() {
            self.session.look_at(None);
        }
        self.task(&form).and_then(describe).unwrap_or_else(|error| match error.downcast_ref::<clap::Error>() {
            Some(error) => {
                let text = error.to_string();
                let gist = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
                json!({ "problem": gist, "flag": error.get(ContextKind::InvalidArg).map(ToString::to_string) })
            }
            None => json!({ "problem": format!("{error:#}") }),
        })
    }

    /// One of a few files of the destination in view, by name.
    pub fn download(&self, name: &str) -> Result<Reply> {
        let name = [BEST_ILOC, BEST_C, BEST_PLAN, BEST_RULE, PIPELINE, REPORT].into_iter().find(|known| *known == name);
        let (Some(name), Some(folder)) = (name, self.session.folder()) else { return Ok(Reply::NotFound) };
        let record = Record::read(&folder)?;
        if name == PIPELINE {
            let pipeline = record.result.pipeline().unwrap_or("cat");
            let script = format!("#!/bin/sh\n# Usage: sh {PIPELINE} [FILE] > better.iloc\ncat \"$@\" | {pipeline}\n");
            return Ok(Reply::File(name, script.into()));
        }
        if name == REPORT {
            // It works in the folder that the search was started in, so it needs a process of its own.
            let output = Command::new(std::env::current_exe()?).args(["report", "--"]).arg(&folder).output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        let path = folder.join(name);
        let is_plain = path.symlink_metadata().is_ok_and(|facts| facts.is_file());
        ensure!(is_plain, "{} is missing, or is a link; Resume writes it again", path.display());
        Ok(Reply::File(name, std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?))
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).context("the request is malformed")
}
