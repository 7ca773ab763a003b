use crate::cli::{Context, background};
use crate::disk::Lock;
use crate::error::{Exit, Result};
use crate::store::upkeep;
use crate::unattended::{self, GENERAL, notices};

/// Do the detached work of a hook or a sync. It is no interface, and may change.
#[derive(clap::Args)]
pub struct Background {
    job: Job,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Job {
    Start,
    Send,
    Pack,
}

impl Background {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        background::leave_session();
        let machine = &cx.machine;
        let result = match self.job {
            Job::Start => unattended::start(machine, &cx.cwd),
            Job::Send => unattended::send(machine, &cx.cwd),
            Job::Pack => {
                let _store_lock = crate::sync::enter_store(machine)?;
                return Lock::if_free(&machine.lock_path("pack"))?
                    .map_or(Ok(()), |_alone| upkeep::pack(&machine.store_path()))
                    .map(|()| Exit::Done);
            }
        };
        if let Err(error) = &result {
            tracing::error!("{error}");
        }
        notices::set(
            machine,
            GENERAL,
            &Vec::from_iter(result.err().as_ref().map(notices::of_error)),
            &[],
        );
        cx.pack_if_needed();
        Ok(Exit::Done)
    }
}
