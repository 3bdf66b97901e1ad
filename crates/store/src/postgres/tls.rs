//! libpq's TLS parameters, and the rustls configuration that implements them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    ClientConfig, SupportedProtocolVersion,
    client::danger::ServerCertVerifier,
    crypto::CryptoProvider,
    pki_types::{PrivateKeyDer, pem::PemObject},
    sign::{CertifiedKey, SingleCertAndKey},
    version::{TLS12, TLS13},
};

use super::{
    parameters::{ConnectionParameters, create_config_error},
    verifier::{LibpqVerifier, TrustedRoots},
};
use crate::sql::Result;

/// The values of `sslmode`, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum SslMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

const SSL_MODES: [(&str, SslMode); 6] = [
    ("disable", SslMode::Disable),
    ("allow", SslMode::Allow),
    ("prefer", SslMode::Prefer),
    ("require", SslMode::Require),
    ("verify-ca", SslMode::VerifyCa),
    ("verify-full", SslMode::VerifyFull),
];

/// libpq's names, with the minor version.
const TLS_VERSIONS: [(&str, u8); 4] =
    [("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];

#[derive(PartialEq)]
pub(super) enum RootSource {
    System,
    File(PathBuf),
}

pub(super) struct TlsOptions {
    /// `None` if neither the URL nor a variable sets it.
    pub mode: Option<SslMode>,
    pub roots: Option<RootSource>,
    crl_path: Option<PathBuf>,
    certificate_path: Option<PathBuf>,
    key_path: Option<PathBuf>,
    sends_sni: bool,
    versions: Vec<&'static SupportedProtocolVersion>,
}

impl SslMode {
    /// For each connection attempt, whether it uses TLS.
    pub fn get_encryption_order(self) -> &'static [bool] {
        match self {
            Self::Disable => &[false],
            Self::Allow => &[false, true],
            Self::Prefer => &[true, false],
            Self::Require | Self::VerifyCa | Self::VerifyFull => &[true],
        }
    }
}

fn parse_versions(
    parameters: &mut ConnectionParameters,
) -> Result<Vec<&'static SupportedProtocolVersion>> {
    let min_version =
        parameters.remove_choice("ssl_min_protocol_version", &TLS_VERSIONS)?.unwrap_or(2);
    let max_version =
        parameters.remove_choice("ssl_max_protocol_version", &TLS_VERSIONS)?.unwrap_or(3);
    let allowed_versions = [(2, &TLS12), (3, &TLS13)]
        .into_iter()
        .filter(|(minor, _)| (min_version..=max_version).contains(minor));
    let versions = Vec::from_iter(allowed_versions.map(|(_, version)| version));
    if versions.is_empty() {
        return Err(create_config_error(
            "ssl_min_protocol_version and ssl_max_protocol_version exclude TLSv1.2 and TLSv1.3",
        ));
    }
    Ok(versions)
}

/// Reads the one or more PEM sections of type `T` in the file that the parameter `keyword` names.
fn read_pem_file<T: PemObject>(keyword: &str, path: &Path) -> Result<Vec<T>> {
    let create_error =
        |cause: String| create_config_error(format!("{keyword} {}: {cause}", path.display()));
    match T::pem_file_iter(path).and_then(Iterator::collect::<std::result::Result<Vec<T>, _>>) {
        Ok(sections) if sections.is_empty() => {
            Err(create_error("no unencrypted PEM section of the expected type".into()))
        }
        result => result.map_err(|error| create_error(error.to_string())),
    }
}

impl TlsOptions {
    pub fn parse(
        parameters: &mut ConnectionParameters,
        default_directory: Option<&Path>,
    ) -> Result<Self> {
        let mode = parameters.remove_choice("sslmode", &SSL_MODES)?;
        let sends_sni = parameters.remove_choice("sslsni", &[("0", false), ("1", true)])?;
        let sends_certificate =
            parameters.remove_choice("sslcertmode", &[("disable", false), ("allow", true)])?;
        parameters.remove_choice("sslcompression", &[("0", ())])?;
        let versions = parse_versions(parameters)?;
        let mut remove_path = |keyword: &str, default_name: &str| {
            let default_path = default_directory.map(|directory| directory.join(default_name));
            parameters
                .remove(keyword)
                .map(PathBuf::from)
                .or(default_path.filter(|path| path.exists()))
        };
        let roots = remove_path("sslrootcert", "root.crt").map(|path| match path.to_str() {
            Some("system") => RootSource::System,
            _ => RootSource::File(path),
        });
        let crl_path = remove_path("sslcrl", "root.crl");
        let key_path = remove_path("sslkey", "postgresql.key");
        let mut certificate_path = remove_path("sslcert", "postgresql.crt");
        if sends_certificate == Some(false) {
            certificate_path = None;
        }
        match (mode, &roots) {
            (Some(mode), Some(RootSource::System)) if mode != SslMode::VerifyFull => {
                Err(create_config_error("sslrootcert=system needs sslmode=verify-full"))
            }
            (Some(SslMode::VerifyCa | SslMode::VerifyFull), None) => Err(create_config_error(
                "sslmode=verify-ca and verify-full need root certificates; set sslrootcert=FILE or sslrootcert=system, or create ~/.postgresql/root.crt",
            )),
            _ => Ok(Self {
                mode,
                roots,
                crl_path,
                certificate_path,
                key_path,
                sends_sni: sends_sni.unwrap_or(true),
                versions,
            }),
        }
    }

    /// Reads the files, so that each new connection uses the current certificates.
    pub fn build_client_config(&self, mode: SslMode) -> Result<ClientConfig> {
        // The other provider takes minutes to compile.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&self.versions)
            .map_err(create_config_error)?
            .dangerous()
            .with_custom_certificate_verifier(self.build_verifier(mode, &provider)?);
        let mut config = match &self.certificate_path {
            Some(path) => builder.with_client_cert_resolver(self.load_identity(path, &provider)?),
            None => builder.with_no_client_auth(),
        };
        config.enable_sni = self.sends_sni;
        // The server requires it for sslnegotiation=direct.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(config)
    }

    fn build_verifier(
        &self,
        mode: SslMode,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Arc<dyn ServerCertVerifier>> {
        let checks_host_name = mode == SslMode::VerifyFull;
        let roots = match &self.roots {
            Some(RootSource::File(path)) => {
                let certificates = read_pem_file("sslrootcert", path)?;
                let crls = self.crl_path.as_deref().map(|path| read_pem_file("sslcrl", path));
                let crls = crls.transpose()?.unwrap_or_default();
                Some(TrustedRoots::new(certificates, crls, provider)?)
            }
            _ if self.crl_path.is_some() => {
                return Err(create_config_error("sslcrl needs sslrootcert=FILE"));
            }
            _ if checks_host_name => {
                let verifier = rustls_platform_verifier::Verifier::new(provider.clone());
                return Ok(Arc::new(verifier.map_err(create_config_error)?));
            }
            _ => None,
        };
        let algorithms = provider.signature_verification_algorithms;
        Ok(Arc::new(LibpqVerifier { roots, checks_host_name, algorithms }))
    }

    fn load_identity(
        &self,
        certificate_path: &Path,
        provider: &CryptoProvider,
    ) -> Result<Arc<SingleCertAndKey>> {
        let key_path =
            self.key_path.as_deref().ok_or_else(|| create_config_error("sslcert needs sslkey"))?;
        let key: PrivateKeyDer = read_pem_file("sslkey", key_path)?.remove(0);
        let key = provider.key_provider.load_private_key(key).map_err(create_config_error)?;
        // `with_client_auth_cert` would reject an X.509 v1 certificate.
        let chain = read_pem_file("sslcert", certificate_path)?;
        Ok(Arc::new(CertifiedKey::new(chain, key).into()))
    }
}
