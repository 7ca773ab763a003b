//! A seeded simulation of the real engine, on real files and real stores.
//!
//! `SEEDS=0..10000 cargo test --release --lib simulation` makes a long run.

mod agent;
pub mod faults;
mod remote;

use super::state::State;
use super::{Options, Report, Session, exchange};
use crate::agent::Installation;
use crate::config::{Binding, Machine};
use crate::memory::{Memory, MemoryPath, Policy, archive};
use crate::store::Store;
use agent::{Ledger, tokens};
use fastrand::Rng;
use remote::{Line, Remote};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

const STEPS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
enum Bug {
    None,
    /// After a crash, the base has moved although the files have not.
    BaseMovesEarly,
    /// After a crash, a push that landed is forgotten.
    PushNotJournaled,
}

struct Fleet {
    _root: tempfile::TempDir,
    remote: Store,
    machines: Vec<(Machine, Binding)>,
    ledger: Rc<RefCell<Ledger>>,
    rng: Rng,
    bug: Bug,
}

fn machine(root: &Path, n: usize, rng: &mut Rng) -> (Machine, Binding) {
    let home = root.join(format!("m{n}"));
    let time = jiff::Timestamp::from_second(rng.i64(1_000_000_000..2_500_000_000)).unwrap();
    let (config_dir, data_dir, agent) = (
        home.join("config"),
        home.join("data"),
        Installation::new(&home, None, None),
    );
    let binding = Binding {
        key: "k".into(),
        dir: home.join("memory"),
        root: home.clone(),
        branch: "mem".into(),
        remote: Some("remote".into()),
        ..Binding::default()
    };
    (
        Machine {
            name: format!("m{n}"),
            home,
            config_dir,
            data_dir,
            agent,
            time,
        },
        binding,
    )
}

impl Fleet {
    fn new(seed: u64, bug: Bug) -> Fleet {
        // A file system in memory makes the many flushes free.
        let root = tempfile::tempdir_in("/dev/shm")
            .or_else(|_| tempfile::tempdir())
            .unwrap();
        let mut rng = Rng::with_seed(seed);
        Store::create(&root.path().join("remote")).unwrap();
        let machines = (0..rng.usize(3..=5))
            .map(|n| machine(root.path(), n, &mut rng))
            .collect();
        Fleet {
            remote: Store::open(&root.path().join("remote")).unwrap(),
            _root: root,
            machines,
            ledger: Rc::default(),
            rng,
            bug,
        }
    }

    /// One sync. `crash_at` and `write_at` count its steps.
    fn sync(
        &mut self,
        n: usize,
        line: Line,
        [crash_at, write_at]: [usize; 2],
        edit: &dyn Fn(&mut Memory),
    ) -> Option<Report> {
        self.machines[n].0.time += jiff::SignedDuration::from_secs(self.rng.i64(1..200));
        let (machine, binding) = &self.machines[n];
        let (ledger, dir, mut rng, mut count) = (
            Rc::clone(&self.ledger),
            binding.dir.clone(),
            self.rng.fork(),
            0,
        );
        let hook = move |name| {
            count += 1;
            if count == write_at {
                ledger
                    .borrow_mut()
                    .log
                    .push(format!("{n}: written to {name}"));
                ledger.borrow_mut().act(&mut rng, n, &dir);
            }
            if count == crash_at {
                ledger.borrow_mut().log.push(format!("{n}: crash {name}"));
                faults::crash();
            }
        };
        self.ledger
            .borrow_mut()
            .log
            .push(format!("{n}: sync, line {}", line as u8));
        let remote = Remote {
            repository: &self.remote,
            store: machine.store_path(),
            line,
        };
        let report = faults::with_hook(Box::new(hook), || {
            let _lock = super::enter_store(machine).unwrap();
            let mut session = Session::open(
                machine,
                binding,
                Options {
                    allow_deletes: true,
                    ..Options::default()
                },
            )
            .unwrap();
            session
                .edit("Edit", |memory, _| {
                    edit(memory);
                    Ok(())
                })
                .unwrap();
            exchange::run(vec![&mut session], Some(&remote));
            session.into_report()
        });
        if let Some(report) = &report {
            let names = |changes: &[crate::merge::changes::Change]| {
                changes
                    .iter()
                    .map(|change| format!("{} {}", change.action, change.path))
                    .collect::<Vec<_>>()
            };
            let line = format!(
                "{n}: received {:?}, sent {:?}, unsent {:?}, merged {:?}",
                names(&report.received),
                names(&report.sent),
                names(&report.unsent),
                report.merged
            );
            self.ledger.borrow_mut().log.push(line);
        }
        if report.is_none() && self.bug != Bug::None {
            let (mut state, lock) = (
                State::load(machine, "k").unwrap(),
                super::enter_store(machine).unwrap(),
            );
            match self.bug {
                Bug::BaseMovesEarly => (state.seen, state.swaps) = (None, Vec::new()),
                _ => state.unconfirmed.clear(),
            }
            state.save(machine, "k", &lock).unwrap();
        }
        report
    }

    fn plain_sync(&mut self, n: usize) -> Result<Report, String> {
        let report = self.sync(n, Line::Up, [0, 0], &|_| {}).unwrap();
        report
            .error
            .as_ref()
            .map_or(Ok(()), |error| Err(error.to_string()))
            .map(|()| report)
    }

    fn run(&mut self) -> Result<(), String> {
        self.sync(0, Line::Up, [0, 0], &|memory| {
            memory
                .set_policy(Policy {
                    max_lines: 12,
                    ..Policy::default()
                })
                .unwrap()
        });
        for _ in 0..STEPS {
            let n = self.rng.usize(..self.machines.len());
            for _ in 0..self.rng.usize(..3) {
                self.ledger
                    .borrow_mut()
                    .act(&mut self.rng, n, &self.machines[n].1.dir);
            }
            let line = *self
                .rng
                .choice(&[
                    Line::Up,
                    Line::Up,
                    Line::Up,
                    Line::Up,
                    Line::Down,
                    Line::DropsAnswer,
                ])
                .unwrap();
            let faults = [0, 0].map(|_| {
                if self.rng.u8(..3) == 0 {
                    self.rng.usize(1..24)
                } else {
                    0
                }
            });
            let (stamp, pick, evicts) = (
                self.machines[n].0.stamp(),
                self.rng.usize(..1000),
                self.rng.u8(..12) == 0,
            );
            let evict = |memory: &mut Memory| {
                let topics: Vec<MemoryPath> = memory
                    .files
                    .keys()
                    .filter(|path| evicts && path.starts_with("entry"))
                    .cloned()
                    .collect();
                topics
                    .get(pick % topics.len().max(1))
                    .iter()
                    .for_each(|path| {
                        archive::take_entry(
                            memory,
                            &MemoryPath::fixed("MEMORY.md"),
                            path,
                            "by hand",
                            &stamp,
                        )
                    });
            };
            self.sync(n, line, faults, &evict);
        }
        for n in (0..self.machines.len())
            .cycle()
            .take(2 * self.machines.len())
        {
            self.plain_sync(n)?;
        }
        self.judge()
    }

    fn judge(&mut self) -> Result<(), String> {
        let mut memories = Vec::new();
        for n in 0..self.machines.len() {
            let report = self.plain_sync(n)?;
            if report.commit.is_some() || !report.received.is_empty() || !report.held.is_empty() {
                return Err(format!("one more sync on {n} did something: {report:?}"));
            }
            let (machine, binding) = &self.machines[n];
            let tip = State::load(machine, "k").unwrap().local.unwrap();
            let stored = Memory::from_past_tree(
                Store::open(&machine.store_path())
                    .unwrap()
                    .read_tree(tip)
                    .unwrap(),
                |_| true,
            );
            memories
                .push(stored.with_files(super::directory::Listing::read(binding).unwrap().files));
        }
        if memories.iter().any(|memory| *memory != memories[0]) {
            return Err("the machines differ".into());
        }
        let text_of = |tree: &crate::memory::Tree| {
            tree.values()
                .map(|blob| blob.lossy().into_owned())
                .collect::<String>()
        };
        let (live, archived) = (
            tokens(&text_of(&memories[0].files)),
            tokens(&text_of(&memories[0].meta)),
        );
        let ledger = self.ledger.borrow();
        let count = |token: &String| live.iter().filter(|found| *found == token).count();
        let fault = |what: &str, tokens: BTreeSet<&String>| {
            if tokens.is_empty() {
                Ok(())
            } else {
                Err(format!("{what}: {tokens:?}\n{:#?}", memories[0]))
            }
        };
        fault(
            "lost",
            ledger
                .written
                .difference(&ledger.deleted)
                .filter(|token| count(token) == 0 && !archived.contains(token))
                .collect(),
        )?;
        fault(
            "revived",
            ledger
                .deleted
                .iter()
                .filter(|token| count(token) > 0 && !ledger.may_return(token))
                .collect(),
        )?;
        fault(
            "doubled",
            ledger
                .written
                .iter()
                .filter(|token| count(token) > 1)
                .collect(),
        )
    }
}

fn failure(seed: u64, bug: Bug) -> Option<String> {
    let mut fleet = Fleet::new(seed, bug);
    let fault = fleet.run().err()?;
    Some(format!(
        "seed {seed}: {fault}\n{}",
        fleet.ledger.borrow().log.join("\n")
    ))
}

#[test]
fn nothing_is_lost_revived_or_doubled() {
    let range = std::env::var("SEEDS").unwrap_or("0..12".into());
    let (first, end) = range.split_once("..").unwrap();
    let failures =
        (first.parse().unwrap()..end.parse().unwrap()).filter_map(|seed| failure(seed, Bug::None));
    let failures: Vec<String> = failures
        .inspect(|failure| eprintln!("{}", failure.lines().next().unwrap()))
        .collect();
    assert!(failures.is_empty(), "{}", failures[0]);
}

#[test]
fn planted_bugs_are_caught() {
    for bug in [Bug::BaseMovesEarly, Bug::PushNotJournaled] {
        assert!(
            (0..400).any(|seed| failure(seed, bug).is_some() && failure(seed, Bug::None).is_none())
        );
    }
}
