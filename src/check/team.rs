//! What `check` looks for on a team branch.

use super::{Finding, Rule, check_file};
use crate::caps::{Limits, Loaded, team_index};
use crate::memory::text::find_invisible;
use crate::memory::tree::is_markdown;
use crate::memory::{Frontmatter, INDEX, Policy, Tree};

pub fn check_team(files: &Tree, policy: &Policy) -> Vec<Finding> {
    let mut entries = files.clone();
    entries.retain(|path, _| is_markdown(path) && !path.eq_ignore_ascii_case("README.md"));
    let mut findings = super::check_names(&entries);
    if entries.remove(INDEX).is_some() {
        findings.push(Finding::new(
            Rule::TeamBranch,
            INDEX,
            1,
            "a team branch stores no index",
            "delete it: each machine makes its own",
        ));
    }
    for (path, blob) in &entries {
        findings.extend(check_file(path, blob, policy));
        let text = blob.lossy();
        if let Some((line, c)) = find_invisible(&text).or(find_invisible(path)) {
            findings.push(Finding::new(
                Rule::TeamBranch,
                path,
                line,
                format!("invisible character U+{:04X}", c as u32),
                "remove it",
            ));
        }
        if Frontmatter::of(&text).field("modified").is_some() {
            findings.push(Finding::new(
                Rule::Frontmatter,
                path,
                1,
                "a `modified` stamp makes pull requests conflict",
                "remove it",
            ));
        }
    }
    let caps = Limits::caps(policy);
    let measure = caps.measure(&Loaded::of(&team_index::in_full(&entries)));
    if !caps.admit(measure) {
        let message = format!(
            "the generated index would be over a cap ({})",
            caps.usage(measure)
        );
        findings.push(Finding::new(
            Rule::OverCap,
            INDEX,
            1,
            message,
            "remove or join entries, or shorten their descriptions",
        ));
    }
    findings
}
