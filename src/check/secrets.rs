//! Finds well-known credentials by their form. It does not guess from randomness, so hashes pass.

use crate::memory::text::short_hash;
use std::ops::Range;

/// A kind of token: its name, its prefixes, the least length of the rest, and what that may hold beside letters and digits.
const TOKENS: [(&str, &[&str], usize, &str); 21] = [
    (
        "GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
        30,
        "",
    ),
    ("GitHub token", &["github_pat_"], 40, "_"),
    (
        "GitLab token",
        &["glpat-", "gldt-", "glrt-", "glptt-"],
        20,
        "_-",
    ),
    ("Anthropic key", &["sk-ant-"], 30, "_-"),
    (
        "OpenAI key",
        &["sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-v1-"],
        30,
        "_-",
    ),
    ("API key", &["sk-"], 32, ""),
    ("AWS access key", &["AKIA", "ASIA"], 16, ""),
    ("Google key", &["AIza"], 35, "_-"),
    ("Google token", &["ya29.", "GOCSPX-"], 28, "_-"),
    (
        "Slack token",
        &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"],
        20,
        "-",
    ),
    ("Slack webhook", &["hooks.slack.com/services/"], 35, "/"),
    (
        "Stripe key",
        &["sk_live_", "rk_live_", "sk_test_", "whsec_"],
        20,
        "",
    ),
    ("npm token", &["npm_"], 36, ""),
    ("PyPI token", &["pypi-AgE"], 40, "_-"),
    ("Hugging Face token", &["hf_"], 34, ""),
    ("SendGrid key", &["SG."], 60, "_-."),
    ("DigitalOcean token", &["dop_v1_", "doo_v1_"], 60, ""),
    ("Shopify token", &["shpat_", "shpss_"], 32, ""),
    ("Docker token", &["dckr_pat_"], 24, "_-"),
    ("age key", &["AGE-SECRET-KEY-1"], 50, ""),
    ("JSON web token", &["eyJ"], 60, "_-."),
];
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

#[derive(Clone, Debug, PartialEq)]
pub struct Secret {
    pub kind: &'static str,
    /// The part to hide. A token's prefix is not in it.
    range: Range<usize>,
    /// Names it in the policy without giving it away.
    pub fingerprint: String,
}

impl Secret {
    pub fn line(&self, text: &str) -> usize {
        text[..self.range.start].matches('\n').count() + 1
    }
}

pub fn find(text: &str) -> Vec<Secret> {
    let (mut found, mut next) = (Vec::new(), 0);
    let bytes = text.as_bytes();
    for at in 0..bytes.len() {
        let candidate = match bytes[at] {
            _ if at < next => None,
            b':' => url_password(text, at),
            b'-' => private_key(text, at),
            // A JSON escape such as `\n` also ends a word.
            letter if letter.is_ascii_alphabetic() => {
                let starts_word = at == 0
                    || !bytes[at - 1].is_ascii_alphanumeric()
                    || (at > 1 && bytes[at - 2] == b'\\');
                starts_word.then(|| token(text, at, &mut next)).flatten()
            }
            _ => None,
        };
        if let Some((kind, range)) = candidate {
            next = range.end;
            found.push(Secret {
                kind,
                fingerprint: short_hash(text[range.clone()].replace('\r', "")),
                range,
            });
        }
    }
    found
}

/// The text with each secret starred out.
pub fn mask(text: &str) -> String {
    let mut masked = text.to_owned();
    find(text)
        .into_iter()
        .rev()
        .for_each(|secret| masked.replace_range(secret.range, "****"));
    masked
}

fn is_placeholder(text: &str) -> bool {
    let lower = text.to_lowercase();
    let distinct: std::collections::HashSet<char> =
        lower.chars().filter(|c| c.is_alphanumeric()).collect();
    // In a long random text, a short word turns up by chance, though not in one letter case.
    let says = |word: &&str| {
        text.contains(*word)
            || text.contains(&word.to_uppercase())
            || (word.len() > 5 && lower.contains(*word))
    };
    distinct.len() < 3 || PLACEHOLDER_WORDS.iter().any(says)
}

fn token(text: &str, at: usize, skip_to: &mut usize) -> Option<(&'static str, Range<usize>)> {
    let rest = &text[at..];
    let has_prefix = |token: &'static (&str, &[&str], usize, &str)| {
        let prefix = token.1.iter().find(|prefix| {
            prefix.as_bytes()[0] == rest.as_bytes()[0] && rest.starts_with(**prefix)
        })?;
        Some((token, at + prefix.len()))
    };
    let (&(kind, _, least, extra), start) = TOKENS.iter().find_map(has_prefix)?;
    let body = text[start..]
        .split(|c: char| !c.is_ascii_alphanumeric() && !extra.contains(c))
        .next()?
        .trim_end_matches('.');
    if body.len() > 1000 {
        *skip_to = start + body.len(); // Or each prefix inside it would be followed to its end.
    }
    let has_form = match kind {
        "AWS access key" => body.len() == least && !body.contains(char::is_lowercase),
        "JSON web token" => body.matches('.').count() == 2 && body.contains(".eyJ"),
        _ => {
            body.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
                || !body.contains(['-', '_'])
        }
    };
    (body.len() >= least && has_form && !is_placeholder(body))
        .then(|| (kind, start..start + body.len()))
}

fn url_password(text: &str, at: usize) -> Option<(&'static str, Range<usize>)> {
    let is_end = |c: char| c.is_whitespace() || matches!(c, '/' | '"' | '`');
    let (login, _) = text[at..]
        .strip_prefix("://")?
        .split(is_end)
        .next()?
        .rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    let is_variable = password.starts_with(['$', '<', '{', '[', '*', '…'])
        || (password.starts_with('%') && password.ends_with(['%', 's']));
    let is_name = password.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let is_sample =
        password == user || PLACEHOLDER_PASSWORDS.contains(&password.to_lowercase().as_str());
    let start = at + 3 + user.len() + 1;
    (!is_variable && !is_name && !is_sample && !is_placeholder(password))
        .then(|| ("password in a URL", start..start + password.len()))
}

/// A header alone is how people write about keys, so key material must follow it.
fn private_key(text: &str, at: usize) -> Option<(&'static str, Range<usize>)> {
    let rest = text[at..].strip_prefix("-----BEGIN ")?;
    let (label, rest) = rest[..rest.floor_char_boundary(16_000)].split_once("-----")?;
    let body = label
        .contains("PRIVATE KEY")
        .then(|| rest.split("-----").next())??;
    let is_material = |word: &str| word.len() >= 24 && !is_placeholder(word);
    let start = at + "-----BEGIN ".len() + label.len() + "-----".len();
    let mut words = body
        .split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '+' | '/'))
        .filter(|word| !word.is_empty());
    let first = start + body.len() - body.trim_start().len();
    words
        .by_ref()
        .take(16)
        .any(is_material)
        .then(|| ("private key", first..start + body.trim_end().len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Put together here, so that this file holds nothing that a scanner would flag.
    fn random(length: usize) -> String {
        "q7Rk2mZp9Lw4Tn6Vb1Hc8"
            .chars()
            .cycle()
            .take(length)
            .collect()
    }

    #[test]
    fn well_known_forms_are_found_and_masked() {
        let key = format!(
            "-----BEGIN OPENSSH {0}-----\n{1}\n-----END OPENSSH {0}-----",
            "PRIVATE KEY",
            random(64)
        );
        let tokens = TOKENS
            .iter()
            .filter(|token| !["AWS access key", "JSON web token"].contains(&token.0));
        let mut samples: Vec<String> = tokens
            .map(|token| format!("TOKEN={}{}.", token.1[0], random(token.2)))
            .collect();
        samples.push(format!("`AKIA{}`", random(16).to_uppercase()));
        samples.push(format!("eyJ{0}.eyJ{0}.{0}", random(24)));
        samples.extend([
            key,
            format!("postgres://app:{}@db.example.com/x", random(12)),
        ]);
        for text in samples {
            assert_eq!(find(&text).len(), 1, "{text}");
            assert!(!mask(&text).to_lowercase().contains("q7rk2m"), "{text}");
        }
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
