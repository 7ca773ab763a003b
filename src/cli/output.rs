//! The one way out to the terminal. It masks secrets, and makes control characters harmless.

use crate::check::secrets::mask;
use crate::error::Error;
use crate::git::{in_folder, run};
use crate::memory::text::is_invisible;
use clap::ColorChoice;
use std::cell::{OnceCell, RefCell};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Styles travel as noncharacters until the last moment, so that every real escape in a text is the user's.
#[derive(Clone, Copy)]
pub enum Style {
    Bold,
    Dim,
    Red,
    Green,
    Yellow,
}

const FIRST_MARK: u32 = 0xfdd0;
const CODES: [&str; 6] = ["1", "2", "31", "32", "33", "0"];
/// What a shell reports for a process that a closed pipe has stopped.
const CLOSED_PIPE: i32 = 141;

impl Style {
    pub fn on(self, text: impl std::fmt::Display) -> String {
        format!(
            "{}{text}\u{fdd5}",
            char::from_u32(FIRST_MARK + self as u32).unwrap_or_default()
        )
    }
}

pub fn printable(text: &str, has_colour: bool) -> String {
    let mut shown = String::new();
    for c in mask(&text.replace("\r\n", "\n")).chars() {
        match (c as u32)
            .checked_sub(FIRST_MARK)
            .and_then(|mark| CODES.get(mark as usize))
        {
            Some(code) if has_colour => shown.extend(["\x1b[", code, "m"]),
            Some(_) => {}
            None if c == '\r' || is_invisible(c) && !matches!(c, '\u{200c}' | '\u{200d}') => {
                shown.extend(c.escape_default())
            }
            None => shown.push(c),
        }
    }
    shown
}

pub struct Output {
    quiet: bool,
    pub wants_json: bool,
    choice: ColorChoice,
    colour: OnceCell<bool>,
    pager: RefCell<Option<Child>>,
}

fn git_says(arguments: &[&str]) -> Option<String> {
    run(in_folder(Path::new(".")).args(arguments)).ok()
}

impl Output {
    pub fn new(quiet: bool, wants_json: bool, choice: ColorChoice) -> Output {
        Output {
            quiet,
            wants_json,
            choice,
            colour: OnceCell::new(),
            pager: RefCell::new(None),
        }
    }

    pub fn is_quiet(&self) -> bool {
        self.quiet || self.wants_json
    }

    fn decide_colour(&self, asks_git: bool) -> bool {
        *self.colour.get_or_init(|| match self.choice {
            ColorChoice::Auto
                if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) =>
            {
                false
            }
            ColorChoice::Auto => {
                asks_git
                    && git_says(&[
                        "config",
                        "--get-colorbool",
                        "color.mem",
                        &io::stdout().is_terminal().to_string(),
                    ])
                    .as_deref()
                        == Some("true")
            }
            choice => choice == ColorChoice::Always,
        })
    }

    pub fn has_colour(&self) -> bool {
        self.decide_colour(io::stdout().is_terminal())
    }

    /// Sends what follows through git's pager, if this is a terminal.
    pub fn page(&self) {
        self.decide_colour(true);
        let pager = io::stdout()
            .is_terminal()
            .then(|| git_says(&["var", "GIT_PAGER"]))
            .flatten();
        let Some(pager) =
            pager.filter(|pager| !["", "cat"].contains(&pager.as_str()) && !self.wants_json)
        else {
            return;
        };
        let defaults = [("LESS", "FRX"), ("LV", "-c")]
            .into_iter()
            .filter(|(name, _)| std::env::var_os(name).is_none());
        // Git's default is `less` whether or not that is installed.
        let script = if pager == "less" {
            "if command -v less >/dev/null; then exec less; else exec cat; fi"
        } else {
            &pager
        };
        self.pager.replace(
            Command::new("sh")
                .args(["-c", script])
                .envs(defaults)
                .stdin(Stdio::piped())
                .spawn()
                .ok(),
        );
    }

    /// A file or a path that was asked for: exact for a program, harmless for a terminal.
    pub fn verbatim(&self, bytes: &[u8]) {
        match io::stdout().is_terminal() {
            true => self.print(
                encoding_rs::UTF_8
                    .decode(bytes)
                    .0
                    .trim_end_matches(['\r', '\n']),
            ),
            false => self.raw(bytes),
        }
    }

    fn raw(&self, bytes: &[u8]) {
        let result = match self
            .pager
            .borrow_mut()
            .as_mut()
            .and_then(|pager| pager.stdin.as_mut())
        {
            Some(pager) => pager.write_all(bytes),
            None => anstream::AutoStream::always_ansi(io::stdout().lock())
                .write_all(bytes)
                .and_then(|()| io::stdout().flush()),
        };
        if let Err(error) = result {
            self.wait_for_pager();
            if error.kind() == io::ErrorKind::BrokenPipe {
                std::process::exit(CLOSED_PIPE);
            }
            problem(&format!("error: cannot write the output: {error}"));
            std::process::exit(crate::error::Exit::Failed as i32);
        }
    }

    /// What the command was asked for.
    pub fn print(&self, text: impl AsRef<str>) {
        self.raw((printable(text.as_ref(), self.has_colour()) + "\n").as_bytes());
    }

    /// News of what the command did.
    pub fn say(&self, text: impl AsRef<str>) {
        if !self.is_quiet() {
            self.print(text);
        }
    }

    /// Prints `value` if JSON was asked for, and returns whether it was.
    pub fn json(&self, value: &impl serde::Serialize) -> bool {
        if self.wants_json {
            self.raw(
                (mask(&serde_json::to_string_pretty(value).unwrap_or_default()) + "\n").as_bytes(),
            );
        }
        self.wants_json
    }

    fn wait_for_pager(&self) {
        let _ = self.pager.take().map(|mut pager| pager.wait());
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.wait_for_pager();
    }
}

pub fn problem(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text, false));
}

/// `label` names the memory, where there are several.
pub fn error(label: &str, error: &Error) {
    problem(&crate::git::url::redact(&format!(
        "error: {label}{}",
        error.to_string().replace('\n', "\n  ")
    )));
    error
        .hint()
        .iter()
        .for_each(|hint| problem(&format!("hint: {hint}")));
}
