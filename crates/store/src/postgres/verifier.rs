//! Verifies a server's certificate as libpq does.
//!
//! webpki alone rejects the certificates that PostgreSQL's manual creates with `openssl`: a self-signed
//! one is marked as a CA, a CA-signed one is X.509 v1, and both have the host only in the Common Name.

use std::sync::Arc;

use rustls::{
    CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key},
    pki_types::{
        CertificateDer, CertificateRevocationListDer, ServerName, SignatureVerificationAlgorithm,
        SubjectPublicKeyInfoDer, UnixTime,
    },
};
use x509_cert::{
    Certificate, TbsCertificate, Version,
    der::{self, Decode, Encode},
    ext::pkix::{BasicConstraints, NameConstraints},
};

use super::{host_name::CertificateNames, parameters::create_config_error};

/// The contents of `sslrootcert` and `sslcrl`.
#[derive(Debug)]
pub(super) struct TrustedRoots {
    certificates: Vec<CertificateDer<'static>>,
    has_crls: bool,
    chain_verifier: Arc<WebPkiServerVerifier>,
}

#[derive(Debug)]
pub(super) struct LibpqVerifier {
    /// `None` accepts any certificate, as `sslmode=require` does without a root file.
    pub roots: Option<TrustedRoots>,
    pub checks_host_name: bool,
    pub algorithms: WebPkiSupportedAlgorithms,
}

fn convert_der_error(_: der::Error) -> Error {
    CertificateError::BadEncoding.into()
}

fn parse_certificate(der_bytes: &CertificateDer) -> Result<Certificate, Error> {
    Certificate::from_der(der_bytes).map_err(convert_der_error)
}

fn get_public_key(certificate: &Certificate) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
    let key = &certificate.tbs_certificate.subject_public_key_info;
    Ok(key.to_der().map_err(convert_der_error)?.into())
}

fn verify_signature(
    signer: &Certificate,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
    message: &[u8],
    signature: &[u8],
) -> Result<(), Error> {
    let encoded_key = get_public_key(signer)?;
    let key = webpki::RawPublicKeyEntity::try_from(&encoded_key)
        .map_err(|_| CertificateError::BadEncoding)?;
    let is_valid = algorithms
        .iter()
        .any(|&algorithm| key.verify_signature(algorithm, message, signature).is_ok());
    if is_valid { Ok(()) } else { Err(CertificateError::BadSignature.into()) }
}

fn check_validity_period(certificate: &TbsCertificate, now: UnixTime) -> Result<(), Error> {
    if now.as_secs() < certificate.validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet.into())
    } else if now.as_secs() > certificate.validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired.into())
    } else {
        Ok(())
    }
}

/// Name constraints are enforced only by webpki, so an issuer that has them is excluded here.
fn is_unconstrained_ca(certificate: &TbsCertificate) -> bool {
    let is_ca = certificate.version == Version::V1
        || matches!(certificate.get(), Ok(Some((_, BasicConstraints { ca: true, .. }))));
    is_ca && matches!(certificate.get::<NameConstraints>(), Ok(None))
}

impl TrustedRoots {
    pub fn new(
        certificates: Vec<CertificateDer<'static>>,
        crls: Vec<CertificateRevocationListDer<'static>>,
        provider: &Arc<CryptoProvider>,
    ) -> crate::sql::Result<Self> {
        let mut store = RootCertStore::empty();
        for certificate in &certificates {
            let result = store.add(certificate.clone());
            result.map_err(|error| create_config_error(format!("sslrootcert: {error}")))?;
        }
        let has_crls = !crls.is_empty();
        let chain_verifier =
            WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone())
                .with_crls(crls)
                .enforce_revocation_expiration()
                .build()
                .map_err(|error| create_config_error(format!("sslcrl: {error}")))?;
        Ok(Self { certificates, has_crls, chain_verifier })
    }

    /// Verifies that a root has signed `certificate` directly.
    fn verify_issuer(
        &self,
        certificate: &Certificate,
        algorithms: &[&dyn SignatureVerificationAlgorithm],
        now: UnixTime,
    ) -> Result<(), Error> {
        let message = certificate.tbs_certificate.to_der().map_err(convert_der_error)?;
        let signature = certificate.signature.raw_bytes();
        let is_issuer = |root: &Certificate| {
            root.tbs_certificate.subject == certificate.tbs_certificate.issuer
                && is_unconstrained_ca(&root.tbs_certificate)
                && check_validity_period(&root.tbs_certificate, now).is_ok()
                && verify_signature(root, algorithms, &message, signature).is_ok()
        };
        if self.certificates.iter().flat_map(parse_certificate).any(|root| is_issuer(&root)) {
            Ok(())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }
}

impl ServerCertVerifier for LibpqVerifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer,
        intermediates: &[CertificateDer],
        server_name: &ServerName,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let certificate = parse_certificate(end_entity)?;
        let fields = &certificate.tbs_certificate;
        check_validity_period(fields, now)?;
        let is_root = roots.certificates.contains(end_entity);
        // Only webpki checks revocation, so CRLs rule out the two exceptions.
        if roots.has_crls || !is_root && fields.version != Version::V1 {
            let verifier = &roots.chain_verifier;
            match verifier.verify_server_cert(
                end_entity,
                intermediates,
                server_name,
                ocsp_response,
                now,
            ) {
                // The name is checked last, so this error implies a valid chain.
                Ok(_)
                | Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext {
                    ..
                })) => {}
                Err(error) => return Err(error),
            }
        } else if !is_root {
            roots.verify_issuer(&certificate, self.algorithms.all, now)?;
        }
        if self.checks_host_name {
            let names = CertificateNames::parse(fields).map_err(convert_der_error)?;
            if !names.matches_host(&server_name.to_str()) {
                return Err(CertificateError::NotValidForName.into());
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let entry = self.algorithms.mapping.iter().find(|(scheme, _)| *scheme == signed.scheme);
        let (_, algorithms) = entry.ok_or(CertificateError::BadSignature)?;
        verify_signature(
            &parse_certificate(certificate)?,
            algorithms,
            message,
            signed.signature(),
        )?;
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = get_public_key(&parse_certificate(certificate)?)?;
        verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
