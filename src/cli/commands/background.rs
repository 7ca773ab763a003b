//! `git mem background`.

use crate::cli::Context;
use crate::error::{Exit, Result};
use crate::unattended::{BackgroundJob, jobs};

/// Do the detached work of a hook or a sync. It is no interface, and may change.
#[derive(clap::Args)]
pub struct Background {
    job: BackgroundJob,
}

impl Background {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        jobs::run(&cx.machine, self.job, &cx.cwd)?;
        Ok(Exit::Done)
    }
}
