//! End-to-end tests: the real program, real git and real files, on scratch machines.
//!
//! Those that need a server or another program are ignored. `.ci/run` installs what they need, and runs them.
//!
//! On Windows, each test that is left out says what it needs. Those that need `sh` to be a real shell are among them,
//! since the tests also run under Wine, where git has none.

mod archive_folder;
mod backups;
mod by_products;
mod caps;
mod client;
mod committed;
mod compatibility;
mod damage;
mod disagreements;
mod eviction;
mod faults;
mod first_run;
mod flushes;
mod forge;
mod gate;
mod git_hooks;
mod global;
mod global_hints;
mod global_places;
mod guest_programs;
mod guests;
mod history;
mod hook_commands;
mod hook_managers;
mod logs;
mod meaning;
mod mock_api;
mod mock_dialects;
mod mock_ssh;
mod moving;
mod odd_files;
mod only_copy;
mod places;
mod privacy;
mod purge;
mod purge_elsewhere;
mod purge_lookalikes;
mod push_hook;
mod reads;
mod recipes;
mod repair;
mod retries;
mod secrets;
mod servers;
mod setup;
mod shell;
mod staleness;
mod stalls;
mod stress;
mod sync;
mod team;
mod team_check;
mod team_joining;
mod team_layers;
mod team_proposals;
mod team_purge;
mod team_retire;
mod team_start;
mod terminal;
mod transcripts;
mod transport;
mod unattended;
mod unlinking;
mod way_out;
mod windows;
mod world;
