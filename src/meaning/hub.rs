//! Downloads a file from Hugging Face. It sends nothing but the file's address.

use super::files::OpenFile;
use crate::error::{Error, Result};
use std::sync::Arc;
use std::time::Duration;
use ureq::tls::{RootCerts, TlsConfig};

/// How long the server may say nothing.
const PATIENCE: Duration = Duration::from_secs(30);

/// `None` if the server has no such file.
pub fn open(url: &str) -> Result<Option<OpenFile>> {
    tracing::debug!(url, "downloading");
    match agent().get(url).call() {
        Ok(response) => {
            let body = response.into_body();
            Ok(Some(OpenFile {
                size: body.content_length(),
                content: Box::new(body.into_reader()),
            }))
        }
        Err(ureq::Error::StatusCode(404)) => Ok(None),
        // The hub does not tell a model that is private from one that does not exist.
        Err(ureq::Error::StatusCode(401 | 403)) => Err(Error::model(
            format!("{url} does not exist, or is not open to you"),
            "check the model's name, or download it yourself and run `git mem model install DIR`",
        )),
        Err(error) => Err(Error::model(
            format!("could not download {url}: {error}"),
            "try again later, or download the model yourself and run `git mem model install DIR`",
        )),
    }
}

#[expect(
    deprecated,
    reason = "ring lacks post-quantum ciphers, which a public file does not need, and is far quicker to build"
)]
fn agent() -> ureq::Agent {
    // The system's own certificates include that of a company's proxy.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("git-mem/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE))
        .build()
        .new_agent()
}
