//! A search's progress on standard error: redrawn in place on a terminal, and as plain lines elsewhere.

use crate::plan::Plan;
use crate::search::{Event, Status};
use crate::units::{grouped, ratio};
use indicatif::{ProgressBar, ProgressStyle};
use std::time::{Duration, Instant};

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

pub struct Display {
    quiet: bool,
    /// Hidden unless there is a terminal.
    bar: ProgressBar,
    phase_started: Instant,
    /// The time into the phase at which to show the status next.
    due: Duration,
}

impl Display {
    pub fn new(quiet: bool) -> Display {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        if !bar.is_hidden() {
            let style = ProgressStyle::with_template("{spinner} {prefix} ({elapsed})\n{msg}");
            bar.set_style(style.expect("the template is valid"));
            bar.enable_steady_tick(REDRAW_INTERVAL);
        }
        Display { quiet, bar, phase_started: Instant::now(), due: Duration::ZERO }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Warning(text) => self.bar.suspend(|| super::warn(text)),
            _ if self.quiet => {}
            Event::Note(text) => self.bar.suspend(|| acme_cli::report(text)),
            Event::Phase(name) => {
                self.phase_started = Instant::now();
                self.due = REDRAW_INTERVAL;
                self.bar.set_prefix(name.to_owned());
                if self.bar.is_hidden() {
                    acme_cli::report(name);
                }
            }
            Event::Evaluated { status, .. } => {
                self.show_status(status.max_evals == Some(status.evaluations), |elapsed| describe(status, elapsed));
            }
        }
    }

    /// Shows two lines, if they are due or `is_final`. `describe` is told how long the phase has lasted.
    pub fn show_status(&mut self, is_final: bool, describe: impl FnOnce(Duration) -> [String; 2]) {
        let elapsed = self.phase_started.elapsed();
        if self.quiet || elapsed < self.due && !is_final {
            return;
        }
        let [first, second] = describe(elapsed);
        if self.bar.is_hidden() {
            acme_cli::report(format_args!("  {first}; {second}"));
            self.due = elapsed + (elapsed * 2).min(LONGEST_SILENCE);
        } else {
            self.bar.set_message(format!("  {first}\n  {second}"));
            self.due = elapsed + REDRAW_INTERVAL;
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn describe(status: &Status, elapsed: Duration) -> [String; 2] {
    let done = status.evaluations;
    let budget = status.max_evals.map_or(String::new(), |most| format!(" of {}", grouped(most)));
    let rate = grouped((done as f64 / elapsed.as_secs_f64()).round() as u64);
    let settled = ratio(done - status.needed_runs, done) * 100.0;
    let work = format!("{}{budget} evaluations, {rate} a second, {settled:.1}% without running", grouped(done));
    let best = status.best.as_ref().map_or("no score yet".into(), |(sequence, score)| {
        let against = status.standard.map(|standard| format!(", {:.3} of standard", ratio(score.cost, standard.cost)));
        let sequence = if Plan::is_plain_sequence(sequence) { format!(": {sequence}") } else { String::new() };
        format!("best {}{}{sequence}", grouped(score.cost), against.unwrap_or_default())
    });
    [work, best]
}
