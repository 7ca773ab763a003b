//! The forms of the tokens that well-known services give out.

/// The form of one kind of token: a prefix, then a body.
pub struct TokenForm {
    /// What messages call it.
    pub name: &'static str,
    pub prefixes: &'static [&'static str],
    /// The least length of the body.
    pub min_length: usize,
    /// What the body may hold beside ASCII letters and digits.
    pub punctuation: &'static str,
    pub shape: BodyShape,
}

/// What else must be true of a token's body.
#[derive(Clone, Copy, PartialEq)]
pub enum BodyShape {
    /// Anything but lower-case words joined by `-` or `_`, which are a name.
    Random,
    /// Exactly the least length, with no lower-case letter.
    FixedUpperCase,
    /// Three parts joined by dots, of which a later one is JSON in base64, as the first is.
    ThreeJsonParts,
}

impl TokenForm {
    /// Whether this is the body of such a token. Its characters have been checked already.
    pub fn admits(&self, body: &str) -> bool {
        if body.len() < self.min_length {
            return false;
        }
        match self.shape {
            BodyShape::Random => {
                let has_digit_or_capital =
                    body.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
                has_digit_or_capital || !body.contains(['-', '_'])
            }
            BodyShape::FixedUpperCase => {
                body.len() == self.min_length && !body.contains(char::is_lowercase)
            }
            BodyShape::ThreeJsonParts => body.matches('.').count() == 2 && body.contains(".eyJ"),
        }
    }
}

/// Only the first form whose prefix matches is tried, so `sk-ant-` must come before `sk-`.
pub const TOKEN_FORMS: &[TokenForm] = &[
    TokenForm {
        name: "GitHub token",
        prefixes: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
        min_length: 30,
        punctuation: "",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "GitHub token",
        prefixes: &["github_pat_"],
        min_length: 40,
        punctuation: "_",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "GitLab token",
        prefixes: &["glpat-", "gldt-", "glrt-", "glptt-"],
        min_length: 20,
        punctuation: "_-",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "Anthropic key",
        prefixes: &["sk-ant-"],
        min_length: 30,
        punctuation: "_-",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "OpenAI key",
        prefixes: &["sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-v1-"],
        min_length: 30,
        punctuation: "_-",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "API key",
        prefixes: &["sk-"],
        min_length: 32,
        punctuation: "",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "AWS access key",
        prefixes: &["AKIA", "ASIA"],
        min_length: 16,
        punctuation: "",
        shape: BodyShape::FixedUpperCase,
    },
    TokenForm {
        name: "Google key",
        prefixes: &["AIza"],
        min_length: 35,
        punctuation: "_-",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "Google token",
        prefixes: &["ya29.", "GOCSPX-"],
        min_length: 28,
        punctuation: "_-",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "Slack token",
        prefixes: &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"],
        min_length: 20,
        punctuation: "-",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "Slack webhook",
        prefixes: &["hooks.slack.com/services/"],
        min_length: 35,
        punctuation: "/",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "Stripe key",
        prefixes: &["sk_live_", "rk_live_", "sk_test_", "whsec_"],
        min_length: 20,
        punctuation: "",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "npm token",
        prefixes: &["npm_"],
        min_length: 36,
        punctuation: "",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "PyPI token",
        prefixes: &["pypi-AgE"],
        min_length: 40,
        punctuation: "_-",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "Hugging Face token",
        prefixes: &["hf_"],
        min_length: 34,
        punctuation: "",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "SendGrid key",
        prefixes: &["SG."],
        min_length: 60,
        punctuation: "_-.",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "DigitalOcean token",
        prefixes: &["dop_v1_", "doo_v1_"],
        min_length: 60,
        punctuation: "",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "Shopify token",
        prefixes: &["shpat_", "shpss_"],
        min_length: 32,
        punctuation: "",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "Docker token",
        prefixes: &["dckr_pat_"],
        min_length: 24,
        punctuation: "_-",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "age key",
        prefixes: &["AGE-SECRET-KEY-1"],
        min_length: 50,
        punctuation: "",
        shape: BodyShape::Random,
    },
    TokenForm {
        name: "JSON web token",
        prefixes: &["eyJ"],
        min_length: 60,
        punctuation: "_-.",
        shape: BodyShape::ThreeJsonParts,
    },
];
