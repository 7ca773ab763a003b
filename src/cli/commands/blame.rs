use crate::cli::output::Style;
use crate::cli::{Context, render};
use crate::error::{Exit, Result};
use crate::history::{self, Origin};
use crate::resolver::Names;

/// Show who wrote each line of the index, on which machine and when
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git mem blame\n  git mem blame use-pnpm")]
pub struct Blame {
    /// A topic file, in place of the index
    #[arg(value_name = "ENTRY", add = super::complete::entries())]
    entry: Option<String>,
}

impl Blame {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let crate::resolver::Lookup {
            view: session,
            name,
        } = cx.memories()?.look_up(self.entry.as_deref())?;
        let memory = session.local().clone();
        let index_name = memory.policy().index.clone();
        let path = Names::live(&memory.files, &index_name)
            .pick(name.as_deref().unwrap_or(&index_name), "live")?
            .name();
        let text = memory.files[path.as_str()].lossy();
        let origins = history::blame(&session, &path, &text)?;
        // Masked as a whole, since a key spans lines.
        let text = crate::check::secrets::mask(&text);
        let lines = || text.lines().zip(&origins).enumerate();
        let entry = |(n, (line, origin))| serde_json::json!({ "line": n + 1, "text": line, "origin": origin });
        if !cx.out.json(
            &serde_json::json!({ "path": path, "lines": lines().map(entry).collect::<Vec<_>>() }),
        ) {
            let row = |(n, (line, origin)): (usize, (&str, &Option<Origin>))| {
                let [commit, time, who] =
                    origin
                        .as_ref()
                        .map_or(["", "", "not sent"].map(String::from), |origin| {
                            [
                                origin.commit.short(),
                                render::time(origin.instant),
                                super::log::who(origin),
                            ]
                        });
                vec![
                    Style::Yellow.on(commit),
                    time,
                    who,
                    format!("{:>3} {line}", n + 1),
                ]
            };
            cx.out.page();
            render::table(&cx.out, &lines().map(row).collect::<Vec<_>>());
        }
        Ok(Exit::Done)
    }
}
