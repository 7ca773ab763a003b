//! Measures text as the agent measures a hook's output.

use crate::agent::protocol::MAX_CONTEXT;

/// Room for the lines that say what was left out, and for the JSON around the text.
const RESERVED: usize = 900;
/// The most that a briefing may measure.
pub const BUDGET: usize = MAX_CONTEXT - RESERVED;
/// JSON writes a line break as `\n`.
const LINE_BREAK_SIZE: usize = 2;
const QUOTES_SIZE: usize = 2;

/// The length of `text` inside a JSON string, in UTF-16 units.
pub fn size(text: &str) -> usize {
    let json = serde_json::Value::from(text).to_string();
    json.encode_utf16().count() - QUOTES_SIZE
}

/// As many of the first lines as fit whole in `room`.
pub fn lines_within<'a>(lines: impl Iterator<Item = &'a str>, mut room: usize) -> Vec<&'a str> {
    let mut fitting = Vec::new();
    for line in lines {
        let needed = size(line) + LINE_BREAK_SIZE;
        if needed > room {
            break;
        }
        room -= needed;
        fitting.push(line);
    }
    fitting
}
