//! A few machines that share one memory, and the course of one run.

use super::agent::{Agent, SlowWriter};
use super::control;
use super::faults::{Circumstances, Interference, UserCommand};
use super::judge::{self, Verdict};
use super::ledger::Ledger;
use super::member::{BRANCH, KEY, Member};
use super::remote::SimulatedRemote;
use crate::memory::{INDEX, Id, Memory};
use crate::merge::changes::Change;
use crate::store::Store;
use crate::sync::directory::Directory;
use crate::sync::state::SyncState;
use crate::sync::{Options, Report, update_state};
use fastrand::Rng;
use jiff::SignedDuration;
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

const FAULTY_SYNCS: usize = 20;

/// A fault that is put into the engine on purpose, to show that the simulation would find it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlantedBug {
    /// After a crash, the base has moved although the files have not.
    BaseMovesEarly,
    /// After a crash, a push that landed is forgotten.
    PushNotJournaled,
    /// A file that was cut short a moment ago is taken for finished.
    HalfWrittenFileIsTrusted,
    /// Deletions are sent although the user did not allow them.
    DeletionsAreNotHeld,
}

/// One run of the simulation.
pub struct Fleet {
    _root: tempfile::TempDir,
    repository: Store,
    members: Vec<Member>,
    ledger: Rc<RefCell<Ledger>>,
    rng: Rng,
    bug: Option<PlantedBug>,
}

impl Fleet {
    pub fn new(seed: u64, bug: Option<PlantedBug>) -> Fleet {
        // On a file system in memory the many flushes are free.
        let root = match tempfile::tempdir_in("/dev/shm") {
            Ok(root) => root,
            Err(_) => tempfile::tempdir().unwrap(),
        };
        control::start_clock();
        let mut rng = Rng::with_seed(seed);
        let mut members = Vec::new();
        for number in 0..rng.usize(3..=5) {
            members.push(Member::new(root.path(), number, &mut rng));
        }
        let repository = root.path().join("remote");
        Store::create(&repository).unwrap();
        Fleet {
            repository: Store::open(&repository).unwrap(),
            _root: root,
            members,
            ledger: Rc::default(),
            rng,
            bug,
        }
    }

    pub fn story(&self) -> String {
        self.ledger.borrow().story.join("\n")
    }

    pub fn run(&mut self) -> Verdict {
        let first = Circumstances {
            command: Some(UserCommand::LowerTheCap),
            ..Circumstances::CALM
        };
        self.sync(0, first);
        for _ in 0..FAULTY_SYNCS {
            self.work_and_sync()?;
        }
        // After one round the branch has everything, and after two each machine has.
        for _ in 0..2 {
            for number in 0..self.members.len() {
                self.calm_sync(number)?;
            }
        }
        let memory = self.agreed_memory()?;
        judge::no_half_written_file(&self.repository, self.tip())?;
        judge::facts(&memory, &self.ledger.borrow())
    }

    /// One machine's agent works, and the machine syncs in whatever circumstances.
    fn work_and_sync(&mut self) -> Verdict {
        let number = self.rng.usize(..self.members.len());
        for _ in 0..self.rng.usize(..3) {
            let mut agent = Agent {
                machine: number,
                dir: &self.members[number].binding.dir,
                ledger: &mut self.ledger.borrow_mut(),
                rng: &mut self.rng,
            };
            agent.act();
        }
        let circumstances = Circumstances::random(&mut self.rng);
        let wiped = self.wiped_entries(number);
        self.sync(number, circumstances);
        match self.tip() {
            Some(tip) if !circumstances.allow_deletes => {
                judge::still_published(&self.repository, tip, &wiped)
            }
            _ => Ok(()),
        }
    }

    /// If a machine is level with the branch and has then lost all of three or more entries, those.
    fn wiped_entries(&self, number: usize) -> Vec<String> {
        let member = &self.members[number];
        let state = member.state();
        let published = member.entries_at(state.tip);
        let is_level = state.tip == self.tip()
            && state.seen.is_none()
            && member.entries_at(state.local) == published;
        // Text that the caps moved out of the index is in a topic file too.
        let files = Directory::read(&member.binding).unwrap().files;
        let is_wipe = published.len() >= 3 && files.keys().all(|path| path == INDEX);
        if is_level && is_wipe {
            published
        } else {
            Vec::new()
        }
    }

    fn tip(&self) -> Option<Id> {
        let name = format!("refs/heads/{BRANCH}");
        self.repository.read_ref(&name).unwrap()
    }

    /// `None` if the sync crashed.
    fn sync(&mut self, number: usize, circumstances: Circumstances) -> Option<Report> {
        self.members[number].machine.time += SignedDuration::from_secs(self.rng.i64(1..200));
        let interference = Rc::new(RefCell::new(self.interference(number, circumstances)));
        let member = &self.members[number];
        let remote = SimulatedRemote {
            repository: &self.repository,
            store: member.machine.store_path(),
            connection: circumstances.connection,
        };
        let options = Options {
            allow_deletes: circumstances.allow_deletes
                || self.bug == Some(PlantedBug::DeletionsAreNotHeld),
            ..Options::default()
        };
        let listener = Rc::clone(&interference);
        let report = control::run_with(
            Box::new(move |moment| listener.borrow_mut().at(moment)),
            || member.sync(&remote, options, circumstances.command),
        );
        interference.borrow_mut().finish_slow_write();
        match &report {
            Some(report) => interference.borrow().tell(&summary(report)),
            None => self.spoil_journal(member),
        }
        // By the next sync, no file that was written during this one is fresh.
        control::pass_time(Duration::from_secs(1));
        report
    }

    fn interference(&mut self, number: usize, circumstances: Circumstances) -> Interference {
        let member = &self.members[number];
        let mut interference = Interference {
            circumstances,
            machine: number,
            dir: member.binding.dir.clone(),
            ledger: Rc::clone(&self.ledger),
            rng: self.rng.fork(),
            checkpoints_passed: 0,
            slow_writer: None,
        };
        interference.tell(&format!("sync in {circumstances:?}"));
        if circumstances.has_slow_writer
            && let Some(file) = member.known_file(&mut interference.rng)
        {
            interference.slow_writer = Some(SlowWriter::start(&file));
            if self.bug == Some(PlantedBug::HalfWrittenFileIsTrusted) {
                control::pass_time(Duration::from_secs(1));
            }
        }
        interference
    }

    /// Leaves the state after a crash as an engine with the planted bug would.
    fn spoil_journal(&self, member: &Member) {
        let spoil = |state: &mut SyncState, _: &Store| {
            if self.bug == Some(PlantedBug::BaseMovesEarly) {
                state.seen = None;
                state.swaps.clear();
            }
            if self.bug == Some(PlantedBug::PushNotJournaled) {
                state.unconfirmed.clear();
            }
            Ok(())
        };
        if self.bug.is_some() {
            update_state(&member.machine, KEY, spoil).unwrap();
        }
    }

    fn calm_sync(&mut self, number: usize) -> Result<Report, String> {
        let report = self.sync(number, Circumstances::CALM).unwrap();
        report.into_result().map_err(|error| error.to_string())
    }

    /// The memory that all machines have, if they are at rest and agree.
    fn agreed_memory(&mut self) -> Result<Memory, String> {
        let memory = self.members[0].memory();
        for number in 0..self.members.len() {
            let report = self.calm_sync(number)?;
            if report.commit.is_some() || !report.received.is_empty() || !report.held.is_empty() {
                return Err(format!(
                    "one more sync on {number} did something: {report:?}"
                ));
            }
            if self.members[number].memory() != memory {
                return Err("the machines differ".into());
            }
        }
        Ok(memory)
    }
}

fn summary(report: &Report) -> String {
    let held: Vec<&str> = report.held.iter().map(|held| held.path.as_str()).collect();
    format!(
        "received {:?}, sent {:?}, unsent {:?}, merged {:?}, held {held:?}",
        names(&report.received),
        names(&report.sent),
        names(&report.unsent),
        report.merged
    )
}

fn names(changes: &[Change]) -> Vec<String> {
    changes
        .iter()
        .map(|change| format!("{} {}", change.action, change.path))
        .collect()
}
