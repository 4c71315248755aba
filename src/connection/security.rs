//! Parses the TLS keywords. Each has the same meaning as in the driver that defines it.

use std::path::PathBuf;

use super::keywords::Keyword;
use super::tls::Encryption::{self, Off, Preferred, Required, Strict};
use super::tls::TlsSettings;
use super::tls::Verification::{self, Full, Issuer, Skipped};
use super::values::KeywordValues;
use super::{LiveOptions, build_invalid_error};
use crate::diagnostic::Result;

/// The TLS level that one keyword requests. If several keywords are set, the strictest applies.
type TlsMode = (Encryption, Option<Verification>);

const ENCRYPT_VALUES: &[(&str, TlsMode)] = &[
    ("true yes 1 mandatory require", (Required, Some(Full))),
    ("strict", (Strict, Some(Full))),
    ("false no 0 optional request", (Preferred, Some(Skipped))),
    ("disable off DANGER_PLAINTEXT", (Off, None)),
];

const SSL_MODE_VALUES: &[(&str, TlsMode)] = &[
    ("disabled disable none", (Off, None)),
    ("preferred prefer allow", (Preferred, Some(Skipped))),
    ("required require trust", (Required, Some(Skipped))),
    ("verify-ca", (Required, Some(Issuer))),
    ("verify-identity verify-full", (Required, Some(Full))),
];

/// Returns the TLS settings in `values`. `options.ca_file` overrides the CA file keyword.
pub fn parse_tls_settings(values: &KeywordValues, options: &LiveOptions) -> Result<TlsSettings> {
    // Channel binding is not implemented, so only `prefer` and `disable` are accepted.
    values.parse_choice(Keyword::ChannelBinding, &[("prefer", ()), ("disable", ())])?;
    let get_path = |keyword| values.get_text(keyword).map(PathBuf::from);
    let ca_file = options
        .ca_file
        .clone()
        .or_else(|| get_path(Keyword::CaFile));
    let client_identity = match (
        get_path(Keyword::ClientCertificate),
        get_path(Keyword::ClientKey),
    ) {
        (Some(certificate), Some(key)) => Some((certificate, key)),
        (None, None) => None,
        _ => {
            return Err(build_invalid_error(
                "client certificate authentication requires both sslcert and sslkey",
            ));
        }
    };

    let modes = parse_tls_modes(values)?;
    let encryption = modes.iter().map(|mode| mode.0).max();
    let is_tls_requested = encryption > Some(Off) || ca_file.is_some() || client_identity.is_some();
    if is_tls_requested && modes.iter().any(|mode| mode.0 == Off) {
        return Err(
            build_invalid_error("the connection settings both disable and require TLS")
                .with_hint("remove the keyword that disables TLS, or the other TLS settings"),
        );
    }
    let implied = modes.iter().filter_map(|mode| mode.1).max();
    Ok(TlsSettings {
        encryption,
        verification: resolve_verification(values, encryption, implied)?,
        ca_file,
        certificate_name: values.get_text(Keyword::CertificateName),
        client_identity,
    })
}

fn parse_tls_modes(values: &KeywordValues) -> Result<Vec<TlsMode>> {
    // Without TLS, the MySQL driver always fetches the server's public key, so
    // `allowPublicKeyRetrieval=false` requires TLS.
    let is_required = values.parse_boolean(Keyword::RequireSsl)? == Some(true)
        || values.parse_boolean(Keyword::PublicKeyRetrieval)? == Some(false);
    let to_mode = |is_enabled| (if is_enabled { Required } else { Off }, None);
    let modes = [
        values.parse_choice(Keyword::SslMode, SSL_MODE_VALUES)?,
        values.parse_choice(Keyword::Encrypt, ENCRYPT_VALUES)?,
        values.parse_boolean(Keyword::UseSsl)?.map(to_mode),
        is_required.then_some((Required, None)),
    ];
    Ok(modes.into_iter().flatten().collect())
}

/// Returns the verification level. A certificate keyword, such as `TrustServerCertificate`,
/// overrides the level `implied` by the TLS mode.
fn resolve_verification(
    values: &KeywordValues,
    encryption: Option<Encryption>,
    implied: Option<Verification>,
) -> Result<Option<Verification>> {
    let trusts_any = values.parse_boolean(Keyword::TrustCertificate)?;
    let verifies = values.parse_boolean(Keyword::VerifyCertificate)?;
    Ok(
        match (trusts_any.map(|trusts| !trusts).max(verifies), encryption) {
            (_, Some(Strict)) => Some(Full),
            // SqlClient verifies nothing for `Encrypt=False;TrustServerCertificate=False`.
            (Some(true), Some(Preferred)) if verifies.is_none() => Some(Skipped),
            (Some(true), _) if implied != Some(Issuer) => Some(Full),
            (Some(false), _) => Some(Skipped),
            _ => implied,
        },
    )
}
