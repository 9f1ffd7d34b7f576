//! The one search that may be running, and what the destination in view holds.

use crate::job::{Job, Message};
use crate::lock;
use acme_driver::database::{Database, History};
use acme_driver::destination::DATABASE;
use acme_driver::record::Record;
use acme_driver::search::{self, Event, Options};
use acme_driver::{Project, Stop};
use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// As much as a main thread has, on which the command line searches.
const STACK_BYTES: usize = 8 << 20;

/// A form that has been parsed and checked.
pub struct Task {
    pub arguments: Vec<String>,
    /// Where the form's path really leads.
    pub program: PathBuf,
    pub project: Project,
    pub options: Options,
    pub folder: PathBuf,
    /// A database to merge first.
    pub existing: Option<PathBuf>,
}

#[derive(Default)]
pub struct Session {
    /// The last search started. Its threads wait for this lock, so it is never held for long.
    job: Arc<Mutex<Job>>,
    view: Mutex<View>,
}

/// The destination that the page shows. The graph is read from its database, but for the search under way.
#[derive(Default)]
struct View {
    folder: Option<PathBuf>,
    program: PathBuf,
    history: History,
}

impl Session {
    /// Turns to another program or destination, unless a search is running.
    pub fn look_at(&self, task: Option<&Task>) {
        let (mut view, mut job) = (lock(&self.view), lock(&self.job));
        if job.stop.is_none() && !task.is_some_and(|task| view.shows(task)) {
            *view = task.map(View::of).unwrap_or_default();
            *job = Job::default();
        }
    }

    pub fn folder(&self) -> Option<PathBuf> {
        lock(&self.view).folder.clone()
    }

    pub fn is_running(&self) -> bool {
        lock(&self.job).stop.is_some()
    }

    pub fn start(&self, task: Task) -> Result<()> {
        let (mut view, mut job) = (lock(&self.view), lock(&self.job));
        ensure!(job.stop.is_none(), "a search is already running; stop it first");
        let (stop, shared) = (Stop::default(), self.job.clone());
        if !view.shows(&task) || !task.folder.join(DATABASE).exists() {
            *view = View::of(&task);
        }
        let started = Job::starting(stop.clone());
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let result = catch_unwind(AssertUnwindSafe(|| run(task, &stop, &shared)));
            let result = result.unwrap_or_else(|_| Err(anyhow!("ACME itself failed; its terminal says where")));
            lock(&shared).finish(result);
        })?;
        *job = started;
        Ok(())
    }

    /// The first call ends the search, and a second skips its verification.
    pub fn stop(&self) {
        lock(&self.job).stop.iter().for_each(Stop::request);
    }

    /// Abandons the search, and waits until its scores are saved.
    pub fn shut_down(&self) {
        while self.is_running() {
            self.stop();
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn state(&self) -> Value {
        let mut view = lock(&self.view);
        // Taken first, so that a job that is over comes with all that it wrote.
        let mut state = lock(&self.job).describe();
        if let Err(error) = view.refresh()
            && state["error"].is_null()
        {
            state["error"] = format!("{error:#}; choose another destination").into();
        }
        let mut record = view.folder.as_deref().and_then(|folder| Record::read(folder).ok());
        // Programs with one name share a default destination.
        let other = record.take_if(|record| record.program().is_some_and(|program| program != view.program));
        let latest =
            view.history.latest().filter(|curve| other.as_ref().is_none_or(|other| other.key != curve.description.key));
        if let Some(program) = other.and_then(|other| other.program()).filter(|_| state["phase"] == "") {
            let text =
                format!("this destination holds the result for {}, which Start would replace", program.display());
            state["messages"] = json!([Message { warning: true, text }]);
        }
        let current = record.as_ref().filter(|record| latest.is_some_and(|curve| curve.description.key == record.key));
        if state["base"].is_null() {
            state["base"] = json!(current.and_then(Record::base));
        }
        let live = lock(&self.job).live_curve(&view.history);
        let mut curves = latest.map_or(Vec::new(), |curve| view.history.under(&curve.description.key));
        if let Some(live) = &live
            && let Some(stored) = curves.iter_mut().find(|it| it.description.settings == live.description.settings)
        {
            *stored = live;
        }
        state["curves"] = json!(curves);
        state["latest"] = json!(latest.map(|curve| &curve.description.settings));
        state["stored"] = view.history.curves().iter().map(|curve| curve.evaluations).sum::<u64>().into();
        state["result"] = json!(record.map(|record| record.result));
        state
    }
}

impl View {
    fn of(task: &Task) -> View {
        View { folder: Some(task.folder.clone()), program: task.program.clone(), ..View::default() }
    }

    fn shows(&self, task: &Task) -> bool {
        self.folder.as_ref() == Some(&task.folder) && self.program == task.program
    }

    fn refresh(&mut self) -> Result<()> {
        match self.folder.as_deref().filter(|folder| folder.join(DATABASE).exists()) {
            Some(folder) => self.history.update(&Database::open(folder)?)?,
            None => self.history = History::default(),
        }
        Ok(())
    }
}

fn run(task: Task, stop: &Stop, job: &Mutex<Job>) -> Result<()> {
    if let Some(existing) = &task.existing {
        lock(job).observe(Event::Phase("merging the existing database"));
        let other = Database::open(existing)?;
        let added = Database::create(&task.folder)?.merge(&other)?;
        lock(job).observe(Event::Note(&format!("{added} scores were added from {}", existing.display())));
    }
    let report = search::search(task.project, &task.options, stop, |event| lock(job).observe(event))?;
    Record::save(task.arguments, &report, false)
}
