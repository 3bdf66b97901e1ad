//! Which servers to connect to, and whether each connection is encrypted.

#[cfg(test)]
mod tests;

use std::{
    fmt,
    net::IpAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use tokio_postgres::config::SslNegotiation;

use super::{
    parameters::{ConnectionParameters, create_config_error},
    tls::{RootSource, SslMode, TlsOptions},
};
use crate::sql::Result;

const DEFAULT_PORT: u16 = 5432;
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const KEEPALIVE_IDLE_TIME: Duration = Duration::from_secs(10);
const TCP_USER_TIMEOUT: Duration = Duration::from_secs(20);

/// One entry of the host list.
pub(super) struct Endpoint {
    /// A host name, an IP address, or the directory of a Unix socket.
    pub host: String,
    /// The address to connect to, in which case `host` is only the name in the certificate.
    pub hostaddr: Option<IpAddr>,
    pub port: u16,
    pub ssl_mode: SslMode,
}

pub(super) struct ConnectionConfig {
    /// Never empty.
    pub endpoints: Vec<Endpoint>,
    pub tls: TlsOptions,
    /// Covers the handshake too. The driver's own timeout covers only the TCP connection.
    pub connect_timeout: Duration,
    /// Everything but the endpoint and `sslmode`.
    pub driver: tokio_postgres::Config,
}

/// The directory of libpq's default certificate files.
pub(super) fn get_certificate_directory() -> Option<PathBuf> {
    if cfg!(windows) {
        std::env::var_os("APPDATA").map(|directory| Path::new(&directory).join("postgresql"))
    } else {
        std::env::home_dir().map(|directory| directory.join(".postgresql"))
    }
}

fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

/// Departs from libpq in one case: without `sslmode`, a remote host gets `verify-full`, not `prefer`.
fn select_ssl_mode(host: &str, hostaddr: Option<IpAddr>, tls: &TlsOptions) -> SslMode {
    if hostaddr.is_none() && host.starts_with('/') {
        return SslMode::Disable;
    }
    let address = hostaddr.or(host.parse().ok());
    let is_local = address.map_or(host.eq_ignore_ascii_case("localhost"), is_loopback);
    let uses_system_roots = tls.roots == Some(RootSource::System);
    let default_mode =
        if is_local && !uses_system_roots { SslMode::Prefer } else { SslMode::VerifyFull };
    tls.mode.unwrap_or(default_mode)
}

fn create_endpoint(host: &str, hostaddr: &str, port: &str, tls: &TlsOptions) -> Result<Endpoint> {
    if host.is_empty() && hostaddr.is_empty() {
        return Err(create_config_error("no host; give one in the URL or in PGHOST"));
    }
    if host.is_empty() && tls.mode == Some(SslMode::VerifyFull) {
        return Err(create_config_error("sslmode=verify-full needs a host name beside hostaddr"));
    }
    let create_address_error =
        |_| create_config_error(format!("hostaddr {hostaddr:?} is not an IP address"));
    let address = match hostaddr {
        "" => None,
        _ => Some(hostaddr.parse().map_err(create_address_error)?),
    };
    // The value is not quoted, since in a malformed URL it can be part of the password.
    let port = match port {
        "" => DEFAULT_PORT,
        _ => port.parse().map_err(|_| create_config_error("port must be a number up to 65535"))?,
    };
    // The driver starts TLS only with a host name.
    let has_no_name = host.is_empty() || address.is_some() && host.starts_with('/');
    let host = if has_no_name { hostaddr } else { host };
    let ssl_mode = select_ssl_mode(host, address, tls);
    Ok(Endpoint { host: host.into(), hostaddr: address, port, ssl_mode })
}

fn parse_endpoints(
    parameters: &mut ConnectionParameters,
    tls: &TlsOptions,
) -> Result<Vec<Endpoint>> {
    let hosts = parameters.remove_list("host");
    let addresses = parameters.remove_list("hostaddr");
    let mut ports = parameters.remove_list("port");
    let endpoint_count = hosts.len().max(addresses.len()).max(1);
    if let [port] = ports.as_slice() {
        ports = vec![port.clone(); endpoint_count];
    }
    for (keyword, list) in [("host", &hosts), ("hostaddr", &addresses), ("port", &ports)] {
        if !list.is_empty() && list.len() != endpoint_count {
            return Err(create_config_error(format!(
                "{keyword} has {} entries, expected {endpoint_count}",
                list.len()
            )));
        }
    }
    let create_endpoint_at = |index: usize| {
        let [host, hostaddr, port] =
            [&hosts, &addresses, &ports].map(|list| list.get(index).map_or("", String::as_str));
        create_endpoint(host, hostaddr, port, tls)
    };
    (0..endpoint_count).map(create_endpoint_at).collect()
}

fn parse_connect_timeout(parameters: &mut ConnectionParameters) -> Result<Duration> {
    let Some(value) = parameters.remove("connect_timeout") else {
        return Ok(DEFAULT_CONNECT_TIMEOUT);
    };
    match value.parse::<i32>() {
        Ok(..=0) => Ok(Duration::MAX),
        Ok(seconds) => Ok(Duration::from_secs(seconds as u64)),
        Err(_) => Err(create_config_error(format!("connect_timeout {value:?} is not an integer"))),
    }
}

impl ConnectionConfig {
    /// `certificate_directory` holds the files that apply where no parameter names one.
    pub fn new(
        mut parameters: ConnectionParameters,
        certificate_directory: Option<&Path>,
    ) -> Result<Self> {
        let tls = TlsOptions::parse(&mut parameters, certificate_directory)?;
        let endpoints = parse_endpoints(&mut parameters, &tls)?;
        let connect_timeout = parse_connect_timeout(&mut parameters)?;
        // As in a libpq that is built without GSSAPI.
        parameters.remove_choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
        let fallback_name = parameters.remove("fallback_application_name");
        let mut driver = parameters.into_driver_config()?;
        if driver.get_ssl_negotiation() == SslNegotiation::Direct
            && tls.mode.is_some_and(|mode| mode < SslMode::Require)
        {
            return Err(create_config_error(
                "sslnegotiation=direct needs sslmode=require or above",
            ));
        }
        if driver.get_application_name().is_none() {
            driver.application_name(fallback_name.as_deref().unwrap_or("editcast"));
        }
        driver.keepalives_idle(driver.get_keepalives_idle().min(KEEPALIVE_IDLE_TIME));
        driver.tcp_user_timeout(driver.get_tcp_user_timeout().copied().unwrap_or(TCP_USER_TIMEOUT));
        Ok(Self { endpoints, tls, connect_timeout, driver })
    }
}

impl Endpoint {
    pub fn requires_tls(&self) -> bool {
        self.ssl_mode >= SslMode::Require
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host.contains(':') {
            write!(formatter, "[{}]:{}", self.host, self.port)
        } else {
            write!(formatter, "{}:{}", self.host.replace('/', "%2F"), self.port)
        }
    }
}
