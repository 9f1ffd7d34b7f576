//! A program made ready for scoring: compiled, run and profiled.

use crate::engine::{Engine, EngineKind, Virtual};
use crate::objective::Objective;
use crate::project::Project;
use crate::run::Reference;
use crate::search::Scoring;
use crate::sequence::{PassId, Sequence};
use crate::stop::Cancel;
use crate::tools;
use anyhow::{Context, Result};
use std::hash::{Hash, Hasher};
use std::io::Read;
use std::path::Path;
use xxhash_rust::xxh3::Xxh3Default;

pub struct Workbench {
    pub reference: Reference,
    pub objective: Objective,
    scoring: Scoring,
    execution_percent: f64,
}

impl Workbench {
    pub fn new(mut project: Project, scoring: &Scoring, execution_percent: f64, cancel: &Cancel) -> Result<Workbench> {
        let program = project.load(cancel)?;
        if scoring.mode != Virtual::Static {
            project.adopt_input(&program)?;
        }
        let objective = scoring.objective_for(&project, &program)?;
        let mut reference = Reference::unrun(project, program, scoring.jobs())?;
        if scoring.mode != Virtual::Static {
            reference.observe(Engine::detail_needed(&objective, execution_percent), cancel)?;
        }
        if let Some(own) = &objective.own {
            reference.warnings.extend(own.check(&reference.program.module, cancel)?);
        }
        Ok(Workbench { reference, objective, scoring: scoring.clone(), execution_percent })
    }

    pub fn engine(&self) -> Result<Engine<'_>> {
        self.engine_in(self.scoring.mode)
    }

    /// An engine whose scores are true, if those of [`Workbench::engine`] are EVE's estimates.
    pub fn exact_engine(&self) -> Result<Option<Engine<'_>>> {
        let estimates = matches!(self.scoring.mode, Virtual::Estimate | Virtual::Discard);
        estimates.then(|| self.engine_in(Virtual::Exact)).transpose()
    }

    /// The true costs of no pass and of the standard sequence. `engine` is [`Workbench::engine`].
    pub fn baselines(&self, engine: &Engine, cancel: &Cancel) -> Result<(u64, u64)> {
        let exact = self.exact_engine()?;
        let cost = |passes: &[PassId]| -> Result<u64> {
            let score = exact.as_ref().unwrap_or(engine).score(passes, cancel)?;
            Ok(score.context("the standard sequence fails on this program; `acme-drive isolate` tells why")?.cost)
        };
        Ok((cost(&[])?, cost(&Sequence::standard())?))
    }

    fn engine_in(&self, mode: Virtual) -> Result<Engine<'_>> {
        let Scoring { engine, memory_limit, .. } = self.scoring;
        Engine::new(&self.reference, &self.objective, (engine, mode), self.execution_percent, memory_limit)
    }

    /// A hash of all that a score depends on besides its sequence, the passes' build included.
    pub fn key(&self) -> Result<String> {
        let mut hasher = Xxh3Default::new();
        self.reference.identify(&mut hasher)?;
        (self.objective.identity(), self.scoring.mode, self.execution_percent.to_bits()).hash(&mut hasher);
        let project = &self.reference.project;
        let own = project.catalog.passes().iter().filter_map(|pass| pass.definition());
        own.for_each(|pass| (&pass.name, &pass.command).hash(&mut hasher));
        crate::own::identify(&project.own_files, &mut hasher)?;
        // This name leads to the running code even if the file has been replaced.
        hash_file("/proc/self/exe".as_ref(), &mut hasher)?;
        if self.scoring.engine == EngineKind::Pipe {
            for executable in PassId::all().filter_map(|pass| tools::find(pass.name()).ok()) {
                hash_file(&executable, &mut hasher)?;
            }
        }
        Ok(format!("{:032x}", hasher.digest128()))
    }
}

fn hash_file(path: &Path, hasher: &mut Xxh3Default) -> Result<()> {
    let mut hash = || {
        let (mut file, mut buffer) = (std::fs::File::open(path)?, [0; 1 << 16]);
        loop {
            match file.read(&mut buffer)? {
                0 => return std::io::Result::Ok(()),
                count => hasher.write(&buffer[..count]),
            }
        }
    };
    hash().with_context(|| format!("cannot read {}", path.display()))
}
