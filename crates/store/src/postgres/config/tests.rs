//! These tests only parse; none opens a connection.

use super::*;
use SslMode::*;

fn parse_config(url: &str, variables: &[(&str, &str)]) -> Result<ConnectionConfig> {
    let get_variable = |name: &str| {
        variables.iter().find(|(variable, _)| *variable == name).map(|(_, value)| value.to_string())
    };
    ConnectionConfig::new(ConnectionParameters::parse(url, get_variable)?, None)
}

fn get_ssl_modes(url: &str, variables: &[(&str, &str)]) -> Vec<SslMode> {
    let config = parse_config(url, variables).unwrap();
    config.endpoints.iter().map(|endpoint| endpoint.ssl_mode).collect()
}

#[test]
fn default_ssl_mode_depends_on_address_that_is_connected_to() {
    for (url, expected) in [
        ("postgres://db.example.com/db", vec![VerifyFull]),
        ("postgres://localhost.example.com/db", vec![VerifyFull]),
        ("postgres://192.0.2.1/db", vec![VerifyFull]),
        ("postgres://[2001:db8::1]:5433/db", vec![VerifyFull]),
        ("postgres:///db?hostaddr=192.0.2.1", vec![VerifyFull]),
        ("postgres://localhost/db?hostaddr=192.0.2.1", vec![VerifyFull]),
        ("postgres://%2Ftmp/db?hostaddr=192.0.2.1", vec![VerifyFull]),
        ("postgres://localhost/db?host=db.example.com", vec![VerifyFull]),
        ("postgres://db.example.com/db?sslmode=", vec![VerifyFull]),
        ("postgres://localhost/db?sslrootcert=system", vec![VerifyFull]),
        ("postgres://db.example.com/db?hostaddr=127.0.0.1", vec![Prefer]),
        ("postgres://localhost,[::1],db.example.com/db", vec![Prefer, Prefer, VerifyFull]),
        ("postgres:///db?host=/tmp,db.example.com&sslmode=require", vec![Disable, Require]),
    ] {
        assert_eq!(get_ssl_modes(url, &[]), expected, "{url}");
    }
    assert_eq!(get_ssl_modes("postgres://localhost", &[("PGHOSTADDR", "192.0.2.1")]), [VerifyFull]);
    assert_eq!(get_ssl_modes("postgres://", &[("PGHOST", "db.example.com")]), [VerifyFull]);
}

#[test]
fn url_overrides_variables() {
    for (query, variables, expected) in [
        ("", vec![("PGSSLMODE", "require")], Require),
        ("", vec![("PGREQUIRESSL", "1")], Require),
        ("", vec![("PGREQUIRESSL", "1"), ("PGSSLMODE", "allow")], Allow),
        ("sslmode=disable", vec![("PGSSLMODE", "require")], Disable),
        ("ssl=true", vec![("PGSSLMODE", "disable")], Require),
        ("sslmode=verify-ca", vec![("PGSSLROOTCERT", "root.crt")], VerifyCa),
    ] {
        let url = format!("postgres://db.example.com/db?{query}");
        assert_eq!(get_ssl_modes(&url, &variables), [expected], "{url} {variables:?}");
    }
}

#[test]
fn only_disable_allow_and_prefer_try_plain_text() {
    assert_eq!(Disable.get_encryption_order(), [false]);
    assert_eq!(Allow.get_encryption_order(), [false, true]);
    assert_eq!(Prefer.get_encryption_order(), [true, false]);
    for mode in [Require, VerifyCa, VerifyFull] {
        assert_eq!(mode.get_encryption_order(), [true]);
    }
}

#[test]
fn url_components_are_decoded_and_default_to_variables() {
    let variables = [("PGPORT", "6432"), ("PGUSER", "other"), ("PGDATABASE", "edits")];
    let config = parse_config(r"postgres://a%40b:p'\/%20w@localhost", &variables).unwrap();
    assert_eq!(config.driver.get_user(), Some("a@b"));
    assert_eq!(config.driver.get_password(), Some(br"p'\/ w".as_slice()));
    assert_eq!(config.driver.get_dbname(), Some("edits"));
    assert_eq!(config.endpoints[0].to_string(), "localhost:6432");

    let config = parse_config("postgres://[::1]:1,localhost/db?user=a@b", &variables).unwrap();
    assert_eq!(config.driver.get_user(), Some("a@b"));
    assert_eq!(config.endpoints[0].to_string(), "[::1]:1");
    assert_eq!(config.endpoints[1].to_string(), "localhost:5432");
}

#[test]
fn invalid_and_unsupported_parameters_are_rejected_by_name() {
    for (query, variables, expected) in [
        ("", vec![("PGSSLMODE", "required")], "sslmode is \"required\""),
        ("", vec![("PGGSSENCMODE", "require")], "gssencmode"),
        ("", vec![("PGSERVICE", "edits")], "PGSERVICE"),
        ("sslmod=require", vec![], "sslmod is not supported"),
        ("sslmode=verify-full", vec![], "sslrootcert=system"),
        ("sslmode=require&sslrootcert=system", vec![], "verify-full"),
        ("sslmode=prefer&sslnegotiation=direct", vec![], "sslnegotiation"),
        ("ssl_max_protocol_version=TLSv1.1", vec![], "ssl_max_protocol_version"),
        ("hostaddr=127.0.0.1,::1", vec![], "host has 1 entries"),
    ] {
        let url = format!("postgres://user:secret@localhost/db?{query}");
        let message = parse_config(&url, &variables).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
        assert!(!message.contains("secret"), "{message}");
    }
}
