//! One file for each command. Its doc comments are its help, its man page and its entry in the
//! reference.

mod archive;
mod background;
mod blame;
mod check;
mod complete;
mod diff;
mod doctor;
pub mod hook;
mod hooks;
mod init;
mod init_all;
mod list;
mod log;
mod manual;
mod merge_file;
mod model;
mod path;
mod pin;
mod policy;
mod private;
mod promote;
mod purge;
mod remote;
mod resolve;
mod restore;
mod search;
mod setup;
mod setup_repo;
mod setup_summary;
mod share;
mod show;
mod status;
mod sync;
mod team;
mod team_proposals;
mod tidy;
mod tidy_all;
mod undo;
mod unlink;
mod watch;

use super::Context;
use super::team_notes::OnTeamNote;
use crate::error::{Exit, Result};

// Every command, in the order of the reference. Clap would show a doc comment here in the help.
#[derive(clap::Subcommand)]
pub enum Command {
    Setup(setup::Setup),
    Init(init::Init),
    Sync(sync::Sync),
    Status(status::Status),
    List(list::List),
    Path(path::Path),
    Remote(remote::Remote),
    Resolve(resolve::Resolve),
    Watch(watch::Watch),
    Check(check::Check),
    Archive(archive::Archive),
    Restore(restore::Restore),
    Pin(pin::Pin),
    Unpin(pin::Unpin),
    Policy(policy::PolicyCommand),
    Private(private::Private),
    Purge(purge::Purge),
    Log(log::Log),
    Diff(diff::Diff),
    Show(show::Show),
    Blame(blame::Blame),
    Undo(undo::Undo),
    Search(search::Search),
    Tidy(tidy::Tidy),
    Promote(promote::Promote),
    Team(team::Team),
    Share(share::Share),
    Hooks(hooks::HooksCommand),
    Model(model::ModelCommand),
    Manual(manual::Manual),
    Doctor(doctor::Doctor),
    Unlink(unlink::Unlink),
    MergeFile(merge_file::MergeFile),
    Hook(hook::Hook),
    #[command(hide = true)]
    Background(background::Background),
    #[command(hide = true)]
    Complete(complete::Complete),
}

impl Command {
    /// Whether it runs with no one watching, and so writes to the log file.
    pub fn is_unattended(&self) -> bool {
        matches!(
            self,
            Command::Hook(_) | Command::Background(_) | Command::Watch(_)
        )
    }

    /// `None` if it takes no entry, or finds a team's note by itself.
    pub(super) fn on_team_note(&self) -> Option<OnTeamNote> {
        match self {
            Command::Archive(_) => Some(OnTeamNote::Remove),
            Command::Pin(_) | Command::Unpin(_) => Some(OnTeamNote::Pin),
            Command::Share(share) if share.proposes_text() => Some(OnTeamNote::Share),
            Command::Log(_) => Some(OnTeamNote::NeedsPath("log")),
            Command::Diff(_) => Some(OnTeamNote::NeedsPath("diff")),
            Command::Blame(_) => Some(OnTeamNote::NeedsPath("blame")),
            Command::Restore(_) => Some(OnTeamNote::NeedsPath("restore")),
            Command::Purge(_) => Some(OnTeamNote::NeedsPath("purge")),
            Command::Private(_) => Some(OnTeamNote::Hide),
            _ => None,
        }
    }

    pub fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Command::Setup(command) => command.run(cx),
            Command::Init(command) => command.run(cx),
            Command::Sync(command) => command.run(cx),
            Command::Status(command) => command.run(cx),
            Command::List(command) => command.run(cx),
            Command::Path(command) => command.run(cx),
            Command::Remote(command) => command.run(cx),
            Command::Resolve(command) => command.run(cx),
            Command::Watch(command) => command.run(cx),
            Command::Check(command) => command.run(cx),
            Command::Archive(command) => command.run(cx),
            Command::Restore(command) => command.run(cx),
            Command::Pin(command) => command.run(cx),
            Command::Unpin(command) => command.run(cx),
            Command::Policy(command) => command.run(cx),
            Command::Private(command) => command.run(cx),
            Command::Purge(command) => command.run(cx),
            Command::Log(command) => command.run(cx),
            Command::Diff(command) => command.run(cx),
            Command::Show(command) => command.run(cx),
            Command::Blame(command) => command.run(cx),
            Command::Undo(command) => command.run(cx),
            Command::Search(command) => command.run(cx),
            Command::Tidy(command) => command.run(cx),
            Command::Promote(command) => command.run(cx),
            Command::Team(command) => command.run(cx),
            Command::Share(command) => command.run(cx),
            Command::Hooks(command) => command.run(cx),
            Command::Model(command) => command.run(cx),
            Command::Manual(command) => command.run(cx),
            Command::Doctor(command) => command.run(cx),
            Command::Unlink(command) => command.run(cx),
            Command::MergeFile(command) => command.run(cx),
            Command::Hook(command) => command.run(cx),
            Command::Background(command) => command.run(cx),
            Command::Complete(command) => command.run(cx),
        }
    }
}
