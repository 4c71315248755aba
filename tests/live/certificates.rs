//! A temporary certificate authority for one test.

use std::path::Path;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::ServerConfig;
use tempfile::NamedTempFile;

/// A self-signed CA, with its certificate in a temporary PEM file.
pub struct CertificateAuthority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    certificate_file: NamedTempFile,
}

impl CertificateAuthority {
    /// Returns a CA with a new key pair.
    pub fn new() -> Self {
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        (parameters.distinguished_name).push(DnType::CommonName, "Test authority");
        let issuer =
            CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap();
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, issuer.pem()).unwrap();
        Self {
            issuer,
            certificate_file: file,
        }
    }

    /// Returns the path of the CA certificate.
    pub fn get_certificate_path(&self) -> &Path {
        self.certificate_file.path()
    }

    /// Returns a server configuration with a certificate for `host`. It uses TLS 1.2, the latest
    /// version that SQL Server supports inside TDS packets.
    pub fn build_server_config(&self, host: &str) -> Arc<ServerConfig> {
        let key = KeyPair::generate().unwrap();
        let parameters = CertificateParams::new([host.to_owned()]).unwrap();
        let certificate = parameters.signed_by(&key, &self.issuer).unwrap();
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = ServerConfig::builder_with_provider(provider);
        let builder = builder
            .with_protocol_versions(&[&rustls::version::TLS12])
            .unwrap();
        let key = key.serialize_der().try_into().unwrap();
        let config = builder
            .with_no_client_auth()
            .with_single_cert(vec![certificate.into()], key);
        Arc::new(config.unwrap())
    }
}
