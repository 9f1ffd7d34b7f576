//! How far a search has come, as the page shows it.

use acme_driver::Stop;
use acme_driver::database::{Curve, History, improve};
use acme_driver::search::{Event, Status};
use acme_driver::stop::Interrupted;
use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Job {
    /// While it runs.
    pub stop: Option<Stop>,
    phase: String,
    status: Status,
    improvements: Vec<(u64, u64)>,
    searching_since: Option<Instant>,
    searched_for: Duration,
    messages: Vec<Message>,
    error: Option<String>,
}

#[derive(Serialize)]
pub struct Message {
    pub warning: bool,
    pub text: String,
}

impl Job {
    pub fn starting(stop: Stop) -> Job {
        Job { stop: Some(stop), phase: "starting".into(), ..Job::default() }
    }

    pub fn observe(&mut self, event: Event) {
        match event {
            Event::Phase(name) => (self.phase, self.searching_since) = (name.into(), Some(Instant::now())),
            Event::Evaluated { status, score, .. } => {
                score.into_iter().for_each(|score| improve(&mut self.improvements, status.evaluations, score.cost));
                self.status.clone_from(status);
                self.searched_for = self.searching_since.map_or(Duration::ZERO, |since| since.elapsed());
            }
            Event::Note(text) => self.messages.push(Message { warning: false, text: text.into() }),
            Event::Warning(text) => self.messages.push(Message { warning: true, text: text.into() }),
        }
    }

    pub fn finish(&mut self, result: Result<()>) {
        self.stop = None;
        self.phase = match result {
            Ok(()) => "delivered",
            Err(error) if error.is::<Interrupted>() => {
                self.observe(Event::Note(&format!("{error:#}")));
                "interrupted"
            }
            Err(error) => {
                self.error = Some(format!("{error:#}"));
                "failed"
            }
        }
        .into();
    }

    /// Its curve, from its first score until it ends.
    pub fn live_curve(&self, history: &History) -> Option<Curve> {
        let is_live = self.stop.is_some() && !self.improvements.is_empty();
        history.latest_with(self.status.evaluations, &self.improvements).filter(|_| is_live)
    }

    pub fn describe(&self) -> Value {
        let Status { standard, best, evaluations, max_evals, needed_runs } = &self.status;
        json!({
            "running": self.stop.is_some(),
            "stopping": self.stop.as_ref().is_some_and(Stop::is_requested),
            "phase": self.phase,
            "base": standard.map(|score| score.cost),
            "best": best.as_ref().map(|(_, score)| score.cost),
            "sequence": best.as_ref().map(|(sequence, _)| sequence),
            "evaluations": evaluations,
            "budget": max_evals,
            "settled": evaluations - needed_runs,
            "seconds": self.searched_for.as_secs_f64(),
            "messages": self.messages,
            "error": self.error,
        })
    }
}
