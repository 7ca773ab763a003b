//! Remote URLs: comparing them, and showing them without their credentials.

use std::path::Path;

/// A network URL's scheme, login, host with port, and path. `None` for a local path.
fn parts(url: &str) -> Option<(&str, Option<&str>, &str, &str)> {
    let (scheme, authority, path) = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((scheme, rest)) => {
            // A password may hold a slash, so the path starts after the login.
            let login_end = rest
                .rfind('@')
                .filter(|at| !rest[..*at].contains('/') || rest[..*at].contains(':'))
                .unwrap_or(0);
            let (authority, path) = rest.split_at(
                rest[login_end..]
                    .find('/')
                    .map_or(rest.len(), |at| login_end + at),
            );
            (scheme, authority, path)
        }
        None => url
            .split_once(':')
            .filter(|(host, _)| host.len() > 1 && !host.contains(['/', '\\']))
            .map(|(host, path)| ("ssh", host, path))?,
    };
    let (login, host) = authority
        .rsplit_once('@')
        .map_or((None, authority), |(login, host)| (Some(login), host));
    Some((scheme, login, host, path))
}

pub fn is_local(url: &str) -> bool {
    parts(url).is_none()
}

/// A local path made absolute. Any other URL is left as it is.
pub fn absolute(url: &str, base: &Path) -> String {
    if is_local(url) && !url.contains("://") && !url.starts_with('~') {
        return crate::disk::real_path(&base.join(url))
            .to_string_lossy()
            .into_owned();
    }
    url.to_owned()
}

fn bare_path(path: &str) -> &str {
    let path = path.split('?').next().unwrap_or(path).trim_end_matches('/');
    path.strip_suffix(".git")
        .unwrap_or(path)
        .trim_end_matches('/')
}

/// `host/owner/name`, the same for every way of reaching one repository.
pub fn normalise(url: &str) -> String {
    match parts(url) {
        Some((_, _, host, path)) => {
            let host = host
                .rsplit_once(':')
                .filter(|(_, port)| port.parse::<u16>().is_ok())
                .map_or(host, |(host, _)| host);
            format!("{host}/{}", bare_path(path).trim_start_matches('/')).to_lowercase()
        }
        None => bare_path(url.strip_prefix("file://").unwrap_or(url)).to_owned(),
    }
}

/// The repository's page on its forge.
pub fn web_page(url: &str) -> Option<String> {
    let (scheme, _, host, path) = parts(url)?;
    let site = if scheme.starts_with("http") {
        format!("{scheme}://{host}")
    } else {
        format!("https://{}", host.split(':').next()?)
    };
    Some(format!(
        "{site}/{}",
        bare_path(path).trim_start_matches('/')
    ))
}

/// Any text, with the credentials taken out of each URL in it.
pub fn redact(text: &str) -> String {
    let clean = |word: &str| match parts(word).filter(|_| word.contains("://")) {
        Some((scheme, Some(login), host, path)) => {
            // Over http a token can stand in the place of the user's name.
            let user = login.split(':').next().filter(|_| scheme.contains("ssh"));
            format!(
                "{scheme}://{}{host}{path}",
                user.map(|user| format!("{user}@")).unwrap_or_default()
            )
        }
        _ => word.to_owned(),
    };
    text.split_inclusive(char::is_whitespace)
        .map(clean)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_repository_is_one() {
        for url in [
            "git@example.com:Acme/app.git",
            "ssh://git@example.com:2222/acme/app",
            "https://me:p@s/s@Example.com/acme/app.git/",
            "http://example.com:8080/acme/app",
        ] {
            assert_eq!(normalise(url), "example.com/acme/app", "{url}");
        }
    }

    #[test]
    fn credentials_are_taken_out() {
        assert_eq!(
            redact("at 'https://me:p@ss@example.com/a/': 403"),
            "at 'https://example.com/a/': 403"
        );
        assert_eq!(
            redact("https://t0ken@example.com/a ssh://git:pw@example.com/a"),
            "https://example.com/a ssh://git@example.com/a"
        );
    }
}
