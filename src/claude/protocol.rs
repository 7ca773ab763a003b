//! What Claude Code gives a hook, and what it takes back.

use serde::Deserialize;
use std::io;
use std::path::PathBuf;

/// The client passes on this many characters of a hook's output whole.
pub const MAX_CONTEXT: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    SessionStart,
    UserPromptSubmit,
    PostToolUse,
    Stop,
    SessionEnd,
}

impl Event {
    pub const ALL: [Event; 5] = [
        Event::SessionStart,
        Event::UserPromptSubmit,
        Event::PostToolUse,
        Event::Stop,
        Event::SessionEnd,
    ];

    /// Reads `SessionStart` and `session-start` alike.
    pub fn parse(name: &str) -> Option<Event> {
        Event::ALL.into_iter().find(|event| {
            event
                .name()
                .eq_ignore_ascii_case(&name.replace(['-', '_'], ""))
        })
    }

    pub fn name(self) -> String {
        format!("{self:?}")
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Input {
    pub cwd: Option<PathBuf>,
    pub session_id: String,
    pub transcript_path: String,
    pub prompt: String,
    pub tool_input: ToolInput,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ToolInput {
    pub file_path: Option<PathBuf>,
}

impl Input {
    /// Reads one object and no further, since the stream may stay open.
    pub fn from_stdin() -> Input {
        let mut reader = serde_json::Deserializer::from_reader(io::BufReader::new(ImpatientStdin));
        Input::deserialize(&mut reader).unwrap_or_default()
    }
}

/// Standard input that ends once nothing has come for half a second.
struct ImpatientStdin;

impl io::Read for ImpatientStdin {
    #[cfg(unix)]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        let (stdin, wait) = (
            io::stdin(),
            Timespec {
                tv_sec: 0,
                tv_nsec: 500_000_000,
            },
        );
        let is_ready = poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&wait))? > 0;
        Ok(if is_ready {
            rustix::io::read(&stdin, buffer)?
        } else {
            0
        })
    }

    #[cfg(not(unix))]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        io::stdin().read(buffer)
    }
}

/// A hook's output: `context` for the model, `message` for the person. `None` if there is nothing to say.
pub fn reply(event: Event, context: &str, message: &str) -> Option<String> {
    let mut reply = serde_json::Map::new();
    if !context.is_empty() {
        reply.insert(
            "hookSpecificOutput".into(),
            serde_json::json!({ "hookEventName": event.name(), "additionalContext": context }),
        );
    }
    if !message.is_empty() {
        reply.insert("systemMessage".into(), message.into());
    }
    (!reply.is_empty()).then(|| serde_json::Value::Object(reply).to_string())
}
