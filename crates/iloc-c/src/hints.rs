//! The profile, as the C compiler can take it: each branch's chance, and which procedures are hot or cold.
//!
//! It comes from exact counts if they are attached, and else from the weights.

use iloc::{BlockId, Module, Procedure};
use iloc_analysis::{Cfg, Frequencies, Loops};

/// A procedure is hot if it takes this share of all operations.
const HOT: f64 = 0.005;
/// No edge is said to be rarer than this, since another input may take what the training did not.
const RAREST: f64 = 0.002;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heat {
    Cold,
    Plain,
    Hot,
}

/// What is known of one procedure.
pub struct Hints {
    pub heat: Heat,
    /// By block, if there are exact counts.
    counts: Option<Vec<u64>>,
}

/// The operations that it executes itself, if it has a profile.
fn work(procedure: &Procedure) -> Option<f64> {
    procedure.executed_operations().map(|operations| operations as f64).or_else(|| {
        let (calls, cfg) = (procedure.attributes.calls?, Cfg::new(procedure));
        let frequencies = Frequencies::new(procedure, &cfg, &Loops::of(&cfg));
        let of_block = |&block: &BlockId| frequencies.block(block) * procedure[block].insts.len() as f64;
        Some(cfg.order().iter().map(of_block).sum::<f64>() * f64::from(calls))
    })
}

impl Hints {
    /// By procedure.
    pub fn of(module: &Module) -> Vec<Hints> {
        let works: Vec<Option<f64>> = module.procedures.iter().map(work).collect();
        let total: f64 = works.iter().flatten().sum();
        let hints = module.procedures.iter().zip(works).map(|(procedure, work)| {
            let heat = match work {
                Some(0.0) => Heat::Cold,
                Some(work) if work >= total * HOT => Heat::Hot,
                _ => Heat::Plain,
            };
            Hints { heat, counts: procedure.block_counts() }
        });
        hints.collect()
    }

    /// The chance that `block` takes its first edge, if it has run.
    pub fn chance(&self, procedure: &Procedure, block: BlockId) -> Option<f64> {
        let weights: Vec<f64> = match &self.counts {
            Some(counts) => procedure.edge_counts(block, counts).map(|count| count as f64).collect(),
            None => procedure[block].succs.iter().map(|edge| edge.weight.into()).collect(),
        };
        let sum = Some(weights.iter().sum::<f64>()).filter(|&sum| sum > 0.0)?;
        Some((weights[0] / sum).clamp(RAREST, 1.0 - RAREST))
    }
}
