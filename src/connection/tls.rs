//! TLS encryption and verification levels, trusted CA certificates, and client certificates.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::endpoint::Endpoint;
use crate::diagnostic::{Diagnostic, Result};

/// Whether a connection uses TLS. The variants are ordered from weakest to strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encryption {
    Off,
    /// TLS is used if the server supports it.
    Preferred,
    Required,
    /// TDS 8.0, in which the TLS handshake precedes all other traffic.
    Strict,
}

/// How the server certificate is verified. The variants are ordered from weakest to strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verification {
    Skipped,
    /// Verifies the certificate chain, but not the host name.
    Issuer,
    /// Verifies the certificate chain and the host name.
    Full,
}

/// The TLS options that the user set. `resolve_policy` supplies the default for each `None`.
#[derive(Debug, Default)]
pub struct TlsSettings {
    pub encryption: Option<Encryption>,
    pub verification: Option<Verification>,
    pub ca_file: Option<PathBuf>,
    pub certificate_name: Option<String>,
    /// The paths of the client certificate and its private key.
    pub client_identity: Option<(PathBuf, PathBuf)>,
}

impl TlsSettings {
    /// Returns the encryption and verification levels for `server`. By default, a connection to a
    /// remote host is encrypted and fully verified.
    pub fn resolve_policy(&self, server: &Endpoint) -> (Encryption, Verification) {
        if self.encryption == Some(Encryption::Off) || matches!(server, Endpoint::Socket { .. }) {
            return (Encryption::Off, Verification::Skipped);
        }
        let verification = match (self.verification, &self.ca_file) {
            // As in libpq, a CA file enables verification of the certificate chain.
            (Some(Verification::Skipped), Some(_)) => Verification::Issuer,
            (Some(explicit), _) => explicit,
            (None, None) if server.is_local() && self.certificate_name.is_none() => {
                Verification::Skipped
            }
            (None, _) => Verification::Full,
        };
        let encryption = match self.encryption {
            None | Some(Encryption::Preferred) if verification > Verification::Skipped => {
                Encryption::Required
            }
            None if server.is_local() => Encryption::Preferred,
            explicit => explicit.unwrap_or(Encryption::Required),
        };
        (encryption, verification)
    }

    /// Returns the certificates in `ca_file`, or those of the operating system if it is unset.
    pub fn load_ca_certificates(&self) -> Result<Vec<CertificateDer<'static>>> {
        let is_usable =
            |certificate: &CertificateDer| RootCertStore::empty().add(certificate.clone()).is_ok();
        let Some(path) = &self.ca_file else {
            let system = rustls_native_certs::load_native_certs().certs;
            return Ok(system.into_iter().filter(is_usable).collect());
        };
        let certificates = read_certificates(path)?;
        match certificates.iter().all(is_usable) {
            true => Ok(certificates),
            false => Err(Diagnostic::from_io(
                "read",
                path,
                "the file contains an invalid CA certificate",
            )),
        }
    }

    /// Returns the client's certificate chain and private key, if they are configured.
    pub fn load_client_identity(
        &self,
    ) -> Result<Option<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>)>> {
        let Some((certificate, key)) = &self.client_identity else {
            return Ok(None);
        };
        let key =
            PrivateKeyDer::from_pem_file(key).map_err(|e| Diagnostic::from_io("read", key, e))?;
        Ok(Some((read_certificates(certificate)?, key)))
    }

    /// Returns a rustls configuration, for drivers that accept one directly.
    pub fn build_client_config(&self, verification: Verification) -> Result<ClientConfig> {
        let provider = crypto::aws_lc_rs::default_provider();
        let mut verifier = CertificateVerifier {
            verification,
            roots: RootCertStore::empty(),
            algorithms: provider.signature_verification_algorithms,
        };
        if verification > Verification::Skipped {
            verifier
                .roots
                .add_parsable_certificates(self.load_ca_certificates()?);
        }
        let build_error = |cause| super::build_invalid_error(format!("cannot set up TLS: {cause}"));
        let builder = ClientConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .map_err(build_error)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        match self.load_client_identity()? {
            Some((chain, key)) => builder
                .with_client_auth_cert(chain, key)
                .map_err(build_error),
            None => Ok(builder.with_no_client_auth()),
        }
    }
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|cause| Diagnostic::from_io("read", path, cause))?;
    match certificates.is_empty() {
        true => Err(Diagnostic::from_io(
            "read",
            path,
            "the file contains no PEM certificate",
        )),
        false => Ok(certificates),
    }
}

/// Applies the subset of the rustls certificate checks that `verification` selects.
#[derive(Debug)]
struct CertificateVerifier {
    verification: Verification,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

type TlsResult<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for CertificateVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> TlsResult<ServerCertVerified> {
        if self.verification > Verification::Skipped {
            let parsed = ParsedCertificate::try_from(certificate)?;
            let (roots, algorithms) = (&self.roots, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                intermediates,
                now,
                algorithms,
            )?;
            if self.verification == Verification::Full {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
