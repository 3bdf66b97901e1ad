//! libpq's connection parameters, from a URL and from the `PG*` environment variables.
//!
//! The driver's URL parser rejects most TLS parameters and reads no variable.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use crate::{StoreError, sql::Result};

/// Each variable is the default of a parameter. Unsupported ones that restrict a connection are
/// listed too, so that they are rejected and not ignored.
const VARIABLES: [(&str, &str); 27] = [
    ("PGAPPNAME", "application_name"),
    ("PGCHANNELBINDING", "channel_binding"),
    ("PGCONNECT_TIMEOUT", "connect_timeout"),
    ("PGDATABASE", "dbname"),
    ("PGGSSENCMODE", "gssencmode"),
    ("PGHOST", "host"),
    ("PGHOSTADDR", "hostaddr"),
    ("PGLOADBALANCEHOSTS", "load_balance_hosts"),
    ("PGOPTIONS", "options"),
    ("PGPASSWORD", "password"),
    ("PGPORT", "port"),
    ("PGREQUIREAUTH", "require_auth"),
    ("PGREQUIREPEER", "requirepeer"),
    ("PGSERVICE", "service"),
    ("PGSSLCERT", "sslcert"),
    ("PGSSLCERTMODE", "sslcertmode"),
    ("PGSSLCRL", "sslcrl"),
    ("PGSSLCRLDIR", "sslcrldir"),
    ("PGSSLKEY", "sslkey"),
    ("PGSSLMAXPROTOCOLVERSION", "ssl_max_protocol_version"),
    ("PGSSLMINPROTOCOLVERSION", "ssl_min_protocol_version"),
    ("PGSSLMODE", "sslmode"),
    ("PGSSLNEGOTIATION", "sslnegotiation"),
    ("PGSSLROOTCERT", "sslrootcert"),
    ("PGSSLSNI", "sslsni"),
    ("PGTARGETSESSIONATTRS", "target_session_attrs"),
    ("PGUSER", "user"),
];

/// Values by libpq keyword. A reader removes the keywords that it handles.
#[derive(Default)]
pub(super) struct ConnectionParameters(BTreeMap<String, String>);

pub(super) fn create_config_error(cause: impl std::fmt::Display) -> StoreError {
    StoreError::InvalidAddress(format!("invalid PostgreSQL connection parameters: {cause}"))
}

fn decode_component(text: &str) -> Result<String> {
    let decoded_text = percent_decode_str(text).decode_utf8();
    decoded_text
        .map(Into::into)
        .map_err(|_| create_config_error("the URL does not decode to UTF-8"))
}

/// Splits at the `@` after the user. A password may contain `/` or `?`, and a query may contain `@`.
fn split_userinfo(text: &str) -> (&str, &str) {
    let ends_in_query =
        |prefix: &str| prefix.split_once('/').is_some_and(|(_, path)| path.contains('?'));
    text.split_once('@').filter(|(prefix, _)| !ends_in_query(prefix)).unwrap_or(("", text))
}

fn split_host_and_port(text: &str) -> (&str, &str) {
    match text.strip_prefix('[').and_then(|remainder| remainder.split_once(']')) {
        Some((ipv6_address, remainder)) => {
            (ipv6_address, remainder.strip_prefix(':').unwrap_or(remainder))
        }
        None => text.split_once(':').unwrap_or((text, "")),
    }
}

impl ConnectionParameters {
    /// The query overrides the rest of `url`, which overrides the variables.
    pub fn parse(url: &str, get_variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let Some(("postgres" | "postgresql", remainder)) = url.split_once("://") else {
            return Err(StoreError::InvalidAddress(
                "a workspace is a file, or a URL such as postgres://user@host/database".into(),
            ));
        };
        let mut parameters = Self::default();
        if get_variable("PGREQUIRESSL").is_some_and(|value| value.starts_with('1')) {
            parameters.insert("sslmode", "require".into());
        }
        for (variable, keyword) in VARIABLES {
            parameters.insert(keyword, get_variable(variable).unwrap_or_default());
        }

        let (userinfo, remainder) = split_userinfo(remainder);
        let (user, password) = userinfo.split_once(':').unwrap_or((userinfo, ""));
        let (remainder, query) = remainder.split_once('?').unwrap_or((remainder, ""));
        let (host_list, database) = remainder.split_once('/').unwrap_or((remainder, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) =
            host_list.split(',').map(split_host_and_port).unzip();
        parameters.insert("user", decode_component(user)?);
        parameters.insert("password", decode_component(password)?);
        parameters.insert("host", decode_component(&hosts.join(","))?);
        parameters.insert("port", decode_component(&ports.join(","))?);
        parameters.insert("dbname", decode_component(database)?);
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            parameters.insert_query_pair(pair)?;
        }
        Ok(parameters)
    }

    fn insert_query_pair(&mut self, pair: &str) -> Result<()> {
        let (keyword, value) = pair
            .split_once('=')
            .ok_or_else(|| create_config_error("a parameter in the URL has no `=`"))?;
        let keyword = decode_component(keyword)?;
        let value = decode_component(value)?;
        match (keyword.as_str(), value.as_str()) {
            ("ssl", "true") | ("requiressl", "1") => self.insert("sslmode", "require".into()),
            ("requiressl", "0") => self.insert("sslmode", "prefer".into()),
            _ => self.insert(&keyword, value),
        }
        Ok(())
    }

    /// An empty value counts as absent.
    fn insert(&mut self, keyword: &str, value: String) {
        if !value.is_empty() {
            self.0.insert(keyword.into(), value);
        }
    }

    pub fn remove(&mut self, keyword: &str) -> Option<String> {
        self.0.remove(keyword)
    }

    /// Removes a comma-separated list.
    pub fn remove_list(&mut self, keyword: &str) -> Vec<String> {
        self.remove(keyword).iter().flat_map(|list| list.split(',')).map(Into::into).collect()
    }

    /// Removes a parameter whose value must be one of the names in `choices`.
    pub fn remove_choice<T: Copy>(
        &mut self,
        keyword: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some(value) = self.remove(keyword) else { return Ok(None) };
        if let Some((_, choice)) = choices.iter().find(|(name, _)| *name == value) {
            return Ok(Some(*choice));
        }
        let expected = Vec::from_iter(choices.iter().map(|(name, _)| *name)).join(", ");
        Err(create_config_error(format!("{keyword} is {value:?}, expected one of {expected}")))
    }

    /// Passes the remaining parameters to the driver, and rejects those that it does not accept.
    pub fn into_driver_config(self) -> Result<tokio_postgres::Config> {
        let mut pairs = Vec::new();
        for (keyword, value) in &self.0 {
            let driver_keyword =
                if keyword == "keepalives_count" { "keepalives_retries" } else { keyword };
            let escaped_value = value.replace('\\', r"\\").replace('\'', r"\'");
            let pair = format!("{driver_keyword}='{escaped_value}'");
            if pair.parse::<tokio_postgres::Config>().is_err() {
                let variable = VARIABLES.iter().find(|(_, name)| name == keyword);
                let alias = variable.map_or(String::new(), |(name, _)| format!(" (or {name})"));
                return Err(create_config_error(format!(
                    "{keyword}{alias} is not supported, or has an invalid value"
                )));
            }
            pairs.push(pair);
        }
        pairs.join(" ").parse().map_err(create_config_error)
    }
}
