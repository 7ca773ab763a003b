//! Finds well-known credentials by their form. It does not guess from randomness, so hashes pass.

mod forms;

use crate::memory::text::short_hash;
use forms::{TOKEN_FORMS, TokenForm};
use std::collections::HashSet;
use std::ops::Range;

/// A token or a password with one of these in it is made up.
const PLACEHOLDER_WORDS: [&str; 8] = [
    "example",
    "xxxxx",
    "your",
    "placeholder",
    "redacted",
    "changeme",
    "dummy",
    "replace",
];
/// What people write in the place of a password.
const PLACEHOLDER_PASSWORDS: [&str; 9] = [
    "password",
    "pass",
    "passwd",
    "pwd",
    "pw",
    "secret",
    "token",
    "mypassword",
    "x-oauth-basic",
];

/// A text with fewer different letters and digits is filler, such as `0000`.
const MIN_DISTINCT_CHARS: usize = 3;
/// A placeholder word of at most this length turns up by chance in a long random text, though not
/// in one letter case.
const MAX_CHANCE_WORD_LENGTH: usize = 5;

/// A longer body is skipped even if it is no token. Otherwise each prefix inside it would be
/// followed to its end, in quadratic time.
const MAX_RESCANNED_BODY: usize = 1000;

const KEY_HEADER_START: &str = "-----BEGIN ";
const KEY_DASHES: &str = "-----";
/// No more of a private key is read than this.
const MAX_KEY_BYTES: usize = 16_000;
/// A run of base64 is key material from this length on.
const MIN_KEY_MATERIAL_LENGTH: usize = 24;
/// Key material must start within this many words of the header.
const KEY_WORDS_CHECKED: usize = 16;

/// A credential that was found in a text.
#[derive(Clone, Debug, PartialEq)]
pub struct Secret {
    /// What messages call it, such as "GitHub token".
    pub kind: &'static str,
    /// The part to hide. A token's prefix is not in it.
    range: Range<usize>,
    /// Names it in the policy without giving it away.
    pub fingerprint: String,
}

impl Secret {
    fn new(kind: &'static str, text: &str, range: Range<usize>) -> Secret {
        // A key of several lines has the same fingerprint with either kind of line end.
        let fingerprint = short_hash(text[range.clone()].replace('\r', ""));
        Secret {
            kind,
            range,
            fingerprint,
        }
    }

    /// The line on which it starts, from 1, in the text that it was found in.
    pub fn line(&self, text: &str) -> usize {
        text[..self.range.start].matches('\n').count() + 1
    }
}

/// The secrets in a text, from left to right.
pub fn find(text: &str) -> Vec<Secret> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let mut next = at + 1;
        let secret = match bytes[at] {
            b':' => url_password_at(text, at),
            b'-' => private_key_at(text, at),
            _ if starts_word(bytes, at)
                && let Some(token) = PossibleToken::at(text, at) =>
            {
                if token.body.len() > MAX_RESCANNED_BODY {
                    next = token.body.end;
                }
                token.into_secret(text)
            }
            _ => None,
        };
        if let Some(secret) = secret {
            next = secret.range.end;
            found.push(secret);
        }
        at = next;
    }
    found
}

/// The text with each secret starred out.
pub fn mask(text: &str) -> String {
    let mut masked = text.to_owned();
    // From the end, so that the offsets of the other secrets stay right.
    for secret in find(text).into_iter().rev() {
        masked.replace_range(secret.range, "****");
    }
    masked
}

/// Whether the first letter of a word is at this offset.
fn starts_word(bytes: &[u8], at: usize) -> bool {
    if !bytes[at].is_ascii_alphabetic() {
        return false;
    }
    match bytes[..at] {
        [] => true,
        // A JSON escape such as `\n` also ends a word.
        [.., b'\\', _] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
    }
}

/// A known prefix, followed by characters that its form allows.
struct PossibleToken {
    form: &'static TokenForm,
    body: Range<usize>,
}

impl PossibleToken {
    /// The one whose prefix starts at this offset.
    fn at(text: &str, at: usize) -> Option<PossibleToken> {
        let rest = &text.as_bytes()[at..];
        for form in TOKEN_FORMS {
            for prefix in form.prefixes {
                // This runs for every word, and the first byte rules out most prefixes cheaply.
                let prefix = prefix.as_bytes();
                if prefix[0] == rest[0] && rest.starts_with(prefix) {
                    return Some(PossibleToken::read_body(form, text, at + prefix.len()));
                }
            }
        }
        None
    }

    fn read_body(form: &'static TokenForm, text: &str, start: usize) -> PossibleToken {
        let rest = &text[start..];
        let length = rest
            .find(|c: char| !c.is_ascii_alphanumeric() && !form.punctuation.contains(c))
            .unwrap_or(rest.len());
        // A dot at the end belongs to the sentence.
        let body = rest[..length].trim_end_matches('.');
        PossibleToken {
            form,
            body: start..start + body.len(),
        }
    }

    fn into_secret(self, text: &str) -> Option<Secret> {
        let body = &text[self.body.clone()];
        if !self.form.admits(body) || is_placeholder(body) {
            return None;
        }
        Some(Secret::new(self.form.name, text, self.body))
    }
}

/// The password of a URL whose `://` is at this offset.
fn url_password_at(text: &str, at: usize) -> Option<Secret> {
    let rest = text[at..].strip_prefix("://")?;
    let authority_length = rest
        .find(|c: char| c.is_whitespace() || matches!(c, '/' | '"' | '`'))
        .unwrap_or(rest.len());
    let (login, _host) = rest[..authority_length].rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    if password == user || stands_for_a_password(password) {
        return None;
    }
    let end = at + "://".len() + login.len();
    let range = end - password.len()..end;
    Some(Secret::new("password in a URL", text, range))
}

/// Whether the text only shows where a password goes, as do `$TOKEN`, `%s`, `DB_PASS` and `secret`.
fn stands_for_a_password(text: &str) -> bool {
    let is_blank_to_fill = text.starts_with(['$', '<', '{', '[', '*', '…']);
    let is_percent_variable = text.starts_with('%') && text.ends_with(['%', 's']);
    let is_variable_name = text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let is_sample = PLACEHOLDER_PASSWORDS.contains(&text.to_lowercase().as_str());
    is_blank_to_fill || is_percent_variable || is_variable_name || is_sample || is_placeholder(text)
}

/// The private key whose `-----BEGIN` is at this offset.
/// A header alone is how people write about keys, so key material must follow it.
fn private_key_at(text: &str, at: usize) -> Option<Secret> {
    let rest = text[at..].strip_prefix(KEY_HEADER_START)?;
    let rest = &rest[..rest.floor_char_boundary(MAX_KEY_BYTES)];
    let (label, after_header) = rest.split_once(KEY_DASHES)?;
    if !label.contains("PRIVATE KEY") {
        return None;
    }
    let body_length = after_header.find(KEY_DASHES).unwrap_or(after_header.len());
    let body = &after_header[..body_length];
    if !has_key_material(body) {
        return None;
    }
    let body_start = at + KEY_HEADER_START.len() + label.len() + KEY_DASHES.len();
    let leading_space = body.len() - body.trim_start().len();
    let range = body_start + leading_space..body_start + body.trim_end().len();
    Some(Secret::new("private key", text, range))
}

fn has_key_material(body: &str) -> bool {
    body.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '+' | '/'))
        .filter(|word| !word.is_empty())
        .take(KEY_WORDS_CHECKED)
        .any(|word| word.len() >= MIN_KEY_MATERIAL_LENGTH && !is_placeholder(word))
}

/// Whether a text that has the form of a secret is plainly made up.
fn is_placeholder(text: &str) -> bool {
    let lower = text.to_lowercase();
    let distinct: HashSet<char> = lower.chars().filter(|c| c.is_alphanumeric()).collect();
    if distinct.len() < MIN_DISTINCT_CHARS {
        return true;
    }
    for word in PLACEHOLDER_WORDS {
        let has_word = if word.len() <= MAX_CHANCE_WORD_LENGTH {
            text.contains(word) || text.contains(&word.to_uppercase())
        } else {
            lower.contains(word)
        };
        if has_word {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::forms::BodyShape;
    use super::*;

    /// Samples are put together from this, so that this file holds nothing that a scanner would
    /// flag.
    fn random(length: usize) -> String {
        let alphabet = "q7Rk2mZp9Lw4Tn6Vb1Hc8";
        alphabet.chars().cycle().take(length).collect()
    }

    fn assert_found_and_masked(text: &str) {
        assert_eq!(find(text).len(), 1, "{text}");
        assert!(!mask(text).to_lowercase().contains("q7rk2m"), "{text}");
    }

    #[test]
    fn each_form_of_token_is_found_and_masked() {
        for form in TOKEN_FORMS {
            let body = match form.shape {
                BodyShape::Random => random(form.min_length),
                BodyShape::FixedUpperCase => random(form.min_length).to_uppercase(),
                BodyShape::ThreeJsonParts => format!("{0}.eyJ{0}.{0}", random(24)),
            };
            for prefix in form.prefixes {
                assert_found_and_masked(&format!("{prefix}{body}"));
                assert_found_and_masked(&format!("`{prefix}{body}`"));
                assert_found_and_masked(&format!("TOKEN={prefix}{body}."));
            }
        }
    }

    #[test]
    fn a_private_key_is_found_and_masked() {
        let label = "OPENSSH PRIVATE KEY";
        let material = random(64);
        assert_found_and_masked(&format!(
            "-----BEGIN {label}-----\n{material}\n-----END {label}-----"
        ));
    }

    #[test]
    fn a_password_in_a_url_is_found_and_masked() {
        assert_found_and_masked(&format!("postgres://app:{}@db.example.com/x", random(12)));
    }

    #[test]
    fn hashes_uuids_and_placeholders_are_no_alarm() {
        for text in [
            "commit 3f786850e387550fdab836ed7e6dc881de23001b, id 4da9d29b-19f3-4ab1-93bf-8dbee4d9a007",
            &format!(
                "ghp_{} sk-ant-your-key-goes-here-in-full-length-123",
                "x".repeat(36)
            ),
            "postgres://user:password@localhost https://me:${TOKEN}@example.com redis://:<pw>@host ssh://git@host:22/x",
            "the task-runner and sk-learn-based-classifier-for-all-of-the-tickets",
            "files start with -----BEGIN RSA PRIVATE KEY----- and must not be committed",
        ] {
            assert_eq!(find(text), [], "{text}");
        }
    }
}
