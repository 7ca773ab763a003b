//! Opens a pull request in whatever way the forge allows.

use crate::error::{RemoteError, Result};
use crate::git::remote::outcome;
use crate::git::{self, GitRemote, Push, Settings, url};
use base64::Engine;
use std::process::{Command, Stdio};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Forge {
    GitHub,
    GitLab,
    /// Forgejo too.
    Gitea,
    Bitbucket,
}

/// The words by which each is known, in a host name or `mem.forge`, and in its answer to a push.
const SIGNS: [(Forge, &[&str], &[&str]); 4] = [
    (Forge::GitHub, &["github"], &["Create a pull request for"]),
    (Forge::GitLab, &["gitlab"], &["merge request for"]),
    (
        Forge::Gitea,
        &["gitea", "forgejo", "codeberg"],
        &[
            "Create a new pull request for",
            "Visit the existing pull request",
            "references in total",
            "permission denied for writing",
        ],
    ),
    (
        Forge::Bitbucket,
        &["bitbucket"],
        &["Create pull request for"],
    ),
];

pub enum Opened {
    At(String),
    /// The person must open it, on this page if the remote has one. The text says what went wrong, if anything did.
    ByHand {
        page: Option<String>,
        failure: Option<String>,
    },
}

pub struct PullRequest<'a> {
    pub settings: &'a Settings,
    pub upstream: &'a str,
    /// The remote that the branch goes to: `upstream`, or a fork.
    pub source: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
    /// Its page, if it is open already.
    pub url: Option<&'a str>,
}

/// `owner/name`.
fn repository(address: &str) -> String {
    url::normalise(address)
        .split_once('/')
        .map(|(_, path)| path.to_owned())
        .unwrap_or_default()
}

/// The page of a pull request that exists, as opposed to a form for a new one.
fn request_page(words: &str) -> Option<String> {
    let is_request = |word: &&str| {
        word.starts_with("http")
            && word.rsplit_once('/').is_some_and(|(start, number)| {
                number.parse::<u64>().is_ok()
                    && ["/pull", "/pulls", "/merge_requests"]
                        .iter()
                        .any(|end| start.ends_with(end))
            })
    };
    words.split_whitespace().find(is_request).map(str::to_owned)
}

fn is_installed(program: &str) -> bool {
    let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    std::env::var_os("PATH")
        .is_some_and(|path| std::env::split_paths(&path).any(|folder| folder.join(&name).is_file()))
}

impl PullRequest<'_> {
    fn is_from_fork(&self) -> bool {
        url::normalise(self.source) != url::normalise(self.upstream)
    }

    fn named_forge(&self) -> Option<Forge> {
        let address = url::normalise(self.upstream);
        let host = address
            .split('/')
            .next()
            .filter(|_| !url::is_local(self.upstream));
        let name = self.settings.get("mem.forge").or(host)?.to_lowercase();
        SIGNS
            .iter()
            .find(|(_, names, _)| names.iter().any(|known| name.contains(known)))
            .map(|(forge, ..)| *forge)
    }

    pub fn send(&self, source: &GitRemote, upstream: &GitRemote, push: &Push) -> Result<Opened> {
        let named = self.named_forge();
        let refspec = push.arguments().to_vec();
        // GitLab acts only on options that come with the branch, and other forges ignore them.
        let may_need_options = named.is_none() && !url::is_local(self.source)
            || named == Some(Forge::GitLab) && !is_installed("glab");
        let options = if may_need_options {
            self.gitlab_options()
        } else {
            Vec::new()
        };
        let answer = match source.push_raw([options, refspec.clone()].concat()) {
            Err(error) if error.to_string().contains("does not support push options") => {
                source.push_raw(refspec)
            }
            answer => answer,
        };
        let words = answer
            .as_ref()
            .map_or_else(RemoteError::to_string, |(_, words)| words.clone());
        let forge = named.or(SIGNS
            .iter()
            .find(|(.., signs)| signs.iter().any(|sign| words.contains(sign)))
            .map(|(forge, ..)| *forge));
        // A push that changes nothing gets no answer, but only Gitea has such pages.
        let forge = forge.or(self
            .url
            .filter(|page| page.contains("/pulls/"))
            .map(|_| Forge::Gitea));
        let pushed = answer.and_then(|(statuses, words)| {
            outcome(&statuses, &format!("refs/heads/{}", push.branch), &words).into_result()
        });
        // Gitea takes a pull request even from someone who may push no branch.
        if forge != Some(Forge::Gitea) {
            pushed.clone()?;
        }
        let attempt = match (forge, request_page(&words), self.url) {
            (_, Some(page), _) => Ok(page),
            (Some(Forge::Gitea), ..) => upstream
                .push_raw(self.gitea_arguments(push))
                .map(|(_, words)| words)
                .map_err(Into::into),
            (.., Some(page)) => Ok(page.to_owned()),
            (Some(Forge::GitHub), ..) if is_installed("gh") => {
                self.run("gh", self.gh_arguments(&push.branch))
            }
            (Some(Forge::GitLab), ..) if is_installed("glab") => {
                self.run("glab", self.glab_arguments(&push.branch))
            }
            _ => Ok(String::new()),
        };
        // A tool that finds the pull request open already fails, and names it.
        let words = attempt.unwrap_or_else(|error| error.to_string());
        match request_page(&words).or(self.url.map(str::to_owned)) {
            Some(page) => Ok(Opened::At(page)),
            None => pushed.map_err(Into::into).map(|()| Opened::ByHand {
                page: self.form(forge, &push.branch),
                failure: Some(words).filter(|words| !words.is_empty()),
            }),
        }
    }

    fn run(&self, program: &str, arguments: Vec<String>) -> Result<String> {
        git::run(
            Command::new(program)
                .args(arguments)
                .current_dir(&self.settings.folder)
                .stdin(Stdio::null()),
        )
    }

    fn owner_and(&self, branch: &str) -> String {
        let fork = repository(self.source);
        if self.is_from_fork() {
            format!("{}:{branch}", fork.split('/').next().unwrap_or_default())
        } else {
            branch.to_owned()
        }
    }

    fn gh_arguments(&self, branch: &str) -> Vec<String> {
        let (repo, head) = (url::normalise(self.upstream), self.owner_and(branch));
        [
            "pr", "create", "--repo", &repo, "--base", self.base, "--head", &head, "--title",
            self.title, "--body", self.body,
        ]
        .map(String::from)
        .to_vec()
    }

    fn glab_arguments(&self, branch: &str) -> Vec<String> {
        let [repo, fork] =
            [self.upstream, self.source].map(|address| url::web_page(address).unwrap_or_default());
        let common = [
            "mr",
            "create",
            "--repo",
            &repo,
            "--source-branch",
            branch,
            "--target-branch",
            self.base,
            "--title",
            self.title,
            "--description",
            self.body,
            "--yes",
        ];
        common
            .into_iter()
            .chain(
                ["--head", &fork]
                    .into_iter()
                    .filter(|_| self.is_from_fork()),
            )
            .map(String::from)
            .collect()
    }

    /// A push option is one line, so the description is too.
    fn gitlab_options(&self) -> Vec<String> {
        let description = self
            .body
            .lines()
            .filter(|line| !line.is_empty())
            .collect::<Vec<_>>()
            .join("<br>");
        let options = [
            "create".to_owned(),
            format!("target={}", self.base),
            format!("title={}", self.title),
            format!("description={description}"),
        ];
        let project = self
            .is_from_fork()
            .then(|| format!("target_project={}", repository(self.upstream)));
        options
            .into_iter()
            .chain(project)
            .map(|option| format!("--push-option=merge_request.{option}"))
            .collect()
    }

    fn gitea_arguments(&self, push: &Push) -> Vec<String> {
        let description = base64::engine::general_purpose::STANDARD.encode(self.body);
        let options = [
            format!("topic={}", push.branch),
            format!("title={}", self.title),
            format!("description={{base64}}{description}"),
            "force-push=true".to_owned(),
        ];
        options
            .map(|option| format!("--push-option={option}"))
            .into_iter()
            .chain([format!("{}:refs/for/{}", push.commit, self.base)])
            .collect()
    }

    /// The page that opens a pull request against the team branch. The forge's own link has the default branch as base.
    fn form(&self, forge: Option<Forge>, branch: &str) -> Option<String> {
        let (site, fork, base) = (
            url::web_page(self.upstream)?,
            url::web_page(self.source)?,
            self.base,
        );
        Some(match forge {
            Some(Forge::GitLab) => format!(
                "{fork}/-/merge_requests/new?merge_request%5Bsource_branch%5D={branch}&merge_request%5Btarget_branch%5D={base}"
            ),
            Some(Forge::Bitbucket) => {
                format!("{fork}/pull-requests/new?source={branch}&dest={base}")
            }
            _ => format!(
                "{site}/compare/{base}...{}?expand=1",
                self.owner_and(branch)
            ),
        })
    }
}
