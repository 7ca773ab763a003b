//! Frontmatter, read by line: much of what agents write there is not valid YAML.

use super::text::{slug, squeeze};
use crate::profile::AGENT;
use std::fmt;

const METADATA: &str = "metadata";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frontmatter {
    /// The opening fence, and any comment before the first key. Empty if there is no frontmatter.
    open: String,
    pub fields: Vec<Field>,
    close: String,
}

/// A key with its lines, as written.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub key: String,
    pub nested: bool,
    pub lines: String,
}

fn key_of(line: &str) -> Option<&str> {
    let (key, _) = line.trim_start().split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_word = key
        .chars()
        .all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'));
    (is_word && !key.is_empty() && !key.starts_with('-')).then_some(key)
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl Field {
    pub fn new(key: &str, value: &str) -> Field {
        let is_plain = value.starts_with(char::is_alphanumeric)
            && !value.ends_with(':')
            && ![": ", " #", "\n"].iter().any(|part| value.contains(part));
        let value = if is_plain {
            value.to_owned()
        } else {
            serde_json::Value::from(value).to_string()
        };
        Field {
            key: key.to_owned(),
            nested: false,
            lines: format!("{key}: {value}\n"),
        }
    }

    pub fn parse(lines: &str) -> Option<Field> {
        Some(Field {
            key: key_of(lines)?.to_owned(),
            nested: false,
            lines: format!("{}\n", lines.trim()),
        })
    }

    pub fn value(&self) -> String {
        let raw = self.lines.split_once(':').map_or("", |(_, value)| value);
        let value = squeeze(raw);
        let value = [">- ", "> ", "|- ", "| "]
            .iter()
            .find_map(|mark| value.strip_prefix(mark))
            .unwrap_or(&value);
        let quoted = |quote| {
            value
                .strip_prefix(quote)
                .and_then(|rest| rest.strip_suffix(quote))
        };
        match (quoted('"'), quoted('\'')) {
            (Some(inner), _) => serde_json::from_str(value).unwrap_or_else(|_| inner.to_owned()),
            (_, Some(inner)) => inner.replace("''", "'"),
            _ => value.to_owned(),
        }
    }

    /// The value, less what the client changes on every write.
    pub fn essence(&self) -> String {
        let value = self.value();
        if self.key == "name" && !slug(&value).is_empty() {
            return value
                .to_lowercase()
                .replace(|c: char| !c.is_alphanumeric(), "");
        }
        value
    }

    pub fn is_bookkeeping(&self) -> bool {
        AGENT.bookkeeping_keys.contains(&self.key.as_str())
    }

    /// The `metadata:` line, which only holds other keys.
    pub fn is_container(&self) -> bool {
        !self.nested && self.key == METADATA && self.value().is_empty()
    }

    fn indented(&self, indent: &str) -> Field {
        let old = indent_of(&self.lines);
        let line = |line: &str| format!("{indent}{}", line.strip_prefix(old).unwrap_or(line));
        let lines = self.lines.split_inclusive('\n').map(line).collect();
        Field {
            key: self.key.clone(),
            nested: !indent.is_empty(),
            lines,
        }
    }
}

impl Frontmatter {
    /// Splits `text` into its frontmatter, which may be empty, and its body.
    pub fn split(text: &str) -> (Frontmatter, &str) {
        Frontmatter::read(text).unwrap_or((Frontmatter::default(), text))
    }

    pub fn of(text: &str) -> Frontmatter {
        Frontmatter::split(text).0
    }

    fn read(text: &str) -> Option<(Frontmatter, &str)> {
        let is_fence = |line: &str| line.trim_end() == "---";
        let mut lines = text.split_inclusive('\n');
        let open = lines.next().filter(|line| is_fence(line))?;
        let mut front = Frontmatter {
            open: open.to_owned(),
            ..Frontmatter::default()
        };
        let (mut end, mut child_indent, mut in_metadata) = (open.len(), None, false);
        for line in lines {
            end += line.len();
            if is_fence(line) {
                front.close = line.to_owned();
                let is_empty_pair = front.open == open;
                return (!front.fields.is_empty() || is_empty_pair).then(|| (front, &text[end..]));
            }
            let indent = indent_of(line);
            let starts_field = |_: &&str| {
                indent.is_empty() || (in_metadata && *child_indent.get_or_insert(indent) == indent)
            };
            if let Some(key) = key_of(line).filter(starts_field) {
                let field = Field {
                    key: key.to_owned(),
                    nested: !indent.is_empty(),
                    lines: line.to_owned(),
                };
                in_metadata = field.nested || field.is_container();
                front.fields.push(field);
            } else if let Some(last) = front.fields.last_mut() {
                last.lines.push_str(line);
            } else if line.trim().is_empty() || line.starts_with('#') {
                front.open.push_str(line);
            } else {
                return None; // Prose after a `---` rule.
            }
        }
        None
    }

    pub fn is_present(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn field(&self, key: &str) -> Option<&Field> {
        self.fields
            .iter()
            .find(|field| field.key.eq_ignore_ascii_case(key))
    }

    pub fn get(&self, key: &str) -> Option<String> {
        self.field(key)
            .map(Field::value)
            .filter(|value| !value.is_empty())
    }

    pub fn modified(&self) -> Option<jiff::Timestamp> {
        let stamp = self.get("modified")?;
        stamp
            .parse()
            .or_else(|_| format!("{stamp}T00:00Z").parse())
            .ok()
    }

    /// Gives the field at `position` another's value, at the depth that it has now.
    pub fn replace(&mut self, position: usize, with: &Field) {
        self.fields[position] = with.indented(indent_of(&self.fields[position].lines));
    }

    pub fn push(&mut self, field: &Field) {
        if !self.is_present() {
            (self.open, self.close) = ("---\n".into(), "---\n".into());
        }
        let container = self.fields.iter().position(Field::is_container);
        if !field.nested {
            return self
                .fields
                .insert(container.unwrap_or(self.fields.len()), field.indented(""));
        }
        let container = container.unwrap_or_else(|| {
            self.fields.push(Field {
                key: METADATA.into(),
                nested: false,
                lines: "metadata:\n".into(),
            });
            self.fields.len() - 1
        });
        let siblings = self.fields[container + 1..]
            .iter()
            .take_while(|field| field.nested);
        let indent = siblings
            .clone()
            .next()
            .map_or("  ", |sibling| indent_of(&sibling.lines));
        let (position, field) = (container + 1 + siblings.count(), field.indented(indent));
        self.fields.insert(position, field);
    }

    pub fn set(&mut self, field: &Field) {
        match self.fields.iter().position(|old| old.key == field.key) {
            Some(position) => self.replace(position, field),
            None => self.push(field),
        }
    }

    /// Keeps the chosen keys, and `metadata:` if it still holds any.
    pub fn retain(&mut self, mut keep: impl FnMut(&Field) -> bool) {
        self.fields
            .retain(|field| field.is_container() || keep(field));
        if !self.fields.iter().any(|field| field.nested) {
            self.fields.retain(|field| !field.is_container());
        }
        if self.fields.is_empty() {
            *self = Frontmatter::default();
        }
    }

    /// What it says, whatever its layout and stamps.
    pub fn essence(&self) -> Vec<(String, String)> {
        let said = self
            .fields
            .iter()
            .filter(|field| !field.is_bookkeeping() && !field.is_container());
        let mut pairs: Vec<_> = said
            .map(|field| (field.key.clone(), field.essence()))
            .collect();
        pairs.sort();
        pairs
    }
}

impl fmt::Display for Frontmatter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.open)?;
        self.fields
            .iter()
            .try_for_each(|field| f.write_str(&field.lines))?;
        f.write_str(&self.close)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_yaml_would_cut_short_are_read_whole() {
        let front = Frontmatter::of(
            "---\r\ndescription: a: b #12\r\nmetadata:\r\n  Type: 'user'\r\n---\r\n",
        );
        assert_eq!(front.get("description").unwrap(), "a: b #12");
        assert_eq!(front.get("type").unwrap(), "user");
    }

    #[test]
    fn an_opening_rule_is_not_frontmatter() {
        assert!(!Frontmatter::of("---\nSome prose here.\n\n---\nMore.\n").is_present());
        assert!(!Frontmatter::of("---\n# Title\n\n---\nMore.\n").is_present());
    }
}
