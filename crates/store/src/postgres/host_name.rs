//! Matches a host name against a certificate by libpq's rules, which also accept the Common Name.

use std::net::IpAddr;

use x509_cert::{
    TbsCertificate,
    der::{self, oid::db::rfc4519::COMMON_NAME},
    ext::pkix::{SubjectAltName, name::GeneralName},
};

/// The names that a certificate is issued for.
#[derive(Debug, Default)]
pub(super) struct CertificateNames {
    dns_names: Vec<String>,
    addresses: Vec<IpAddr>,
    common_name: Option<String>,
}

/// A leading `*` matches one non-empty label.
fn matches_pattern(pattern: &str, host: &str) -> bool {
    match (pattern.strip_prefix("*."), host.split_once('.')) {
        (Some(suffix), Some((label, domain))) => {
            !label.is_empty() && domain.eq_ignore_ascii_case(suffix)
        }
        _ => pattern.eq_ignore_ascii_case(host),
    }
}

fn parse_address(octets: &[u8]) -> Option<IpAddr> {
    let ipv4_address = <[u8; 4]>::try_from(octets).map(IpAddr::from);
    ipv4_address.or(<[u8; 16]>::try_from(octets).map(IpAddr::from)).ok()
}

impl CertificateNames {
    pub fn parse(certificate: &TbsCertificate) -> der::Result<Self> {
        let mut attributes = certificate.subject.0.iter().flat_map(|name| name.0.iter());
        let common_name = attributes
            .find(|attribute| attribute.oid == COMMON_NAME)
            .map(|attribute| String::from_utf8_lossy(attribute.value.value()).into_owned());
        let mut names = Self { common_name, ..Self::default() };
        for name in certificate.get::<SubjectAltName>()?.into_iter().flat_map(|(_, list)| list.0) {
            match name {
                GeneralName::DnsName(name) => names.dns_names.push(name.to_string()),
                GeneralName::IpAddress(octets) => {
                    names.addresses.extend(parse_address(octets.as_bytes()));
                }
                _ => {}
            }
        }
        Ok(names)
    }

    /// The Common Name counts only if there is no Subject Alternative Name of the type of `host`.
    pub fn matches_host(&self, host: &str) -> bool {
        let address = host.parse::<IpAddr>().ok();
        let uses_common_name =
            if address.is_some() { self.addresses.is_empty() } else { self.dns_names.is_empty() };
        let matches = |pattern: &String| matches_pattern(pattern, host);
        address.is_some_and(|address| self.addresses.contains(&address))
            || self.dns_names.iter().any(matches)
            || uses_common_name && self.common_name.iter().any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcard_matches_exactly_one_label() {
        assert!(matches_pattern("*.example.com", "DB.Example.com"));
        for host in ["example.com", ".example.com", "a.db.example.com", "db.example.org"] {
            assert!(!matches_pattern("*.example.com", host), "{host}");
        }
    }

    #[test]
    fn common_name_counts_only_without_alternative_name_of_same_type() {
        let mut names = CertificateNames { common_name: Some("db".into()), ..Default::default() };
        names.addresses.push([192, 0, 2, 1].into());
        assert!(names.matches_host("db"));
        assert!(names.matches_host("192.0.2.1"));
        assert!(!names.matches_host("192.0.2.2"));
        names.dns_names.push("replica".into());
        assert!(names.matches_host("replica"));
        assert!(!names.matches_host("db"));
    }
}
