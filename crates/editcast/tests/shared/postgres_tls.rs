//! libpq's TLS parameters, against a real PostgreSQL on loopback.

use std::{fs, net::TcpListener, process::Command, thread, time::Duration};

use editcast_lab::postgres::PostgresCluster;

use crate::support::{TestDirectory, assert_starts_with};

/// Each role has one permitted connection type, so a successful connection identifies the type.
const HBA_RULES: &str = "
    host all editcast 127.0.0.1/32 trust
    hostssl all encrypted 127.0.0.1/32 trust
    hostnossl all plain 127.0.0.1/32 trust
    hostssl all certified 127.0.0.1/32 cert
    hostssl all scram 127.0.0.1/32 scram-sha-256
";
const NEW_KEY_OPTIONS: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";

struct TlsFixture {
    directory: TestDirectory,
    cluster: PostgresCluster,
}

impl TlsFixture {
    /// Creates a server without TLS, and the certificate authorities `ca` and `other`.
    fn new() -> Self {
        let fixture =
            Self { directory: TestDirectory::new(), cluster: PostgresCluster::new().unwrap() };
        for role in ["encrypted", "plain", "certified", "scram"] {
            let statement = format!("CREATE ROLE {role} LOGIN SUPERUSER PASSWORD 'password'");
            fixture.cluster.execute_sql(&statement).unwrap();
        }
        // Both have the same common name, so only the signature distinguishes them.
        fixture.create_self_signed_certificate("ca", "authority");
        fixture.create_self_signed_certificate("other", "authority");
        fixture
    }

    fn run_openssl(&self, arguments: &str) {
        let mut command = Command::new("openssl");
        let output =
            command.args(arguments.split(' ')).current_dir(self.directory.get_path("")).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    fn create_self_signed_certificate(&self, name: &str, common_name: &str) {
        self.run_openssl(&format!(
            "req -x509 {NEW_KEY_OPTIONS} -subj /CN={common_name} -keyout {name}.key -out {name}.crt"
        ));
    }

    /// Signs with `ca`. Without extensions among the `options`, OpenSSL 3.0 creates X.509 v1.
    fn create_signed_certificate(&self, name: &str, common_name: &str, options: &str) {
        self.run_openssl(&format!(
            "req -new {NEW_KEY_OPTIONS} -subj /CN={common_name} -keyout {name}.key -out {name}.csr"
        ));
        self.run_openssl(&format!(
            "x509 -req -in {name}.csr -CA ca.crt -CAkey ca.key -out {name}.crt {options}"
        ));
    }

    fn create_server_certificate_with_alternative_name(&self) {
        self.directory.write_file("names.cnf", "subjectAltName=DNS:localhost");
        self.create_signed_certificate("server", "ignored.test", "-extfile names.cnf");
    }

    /// Restarts the server with `server.crt`.
    fn enable_tls(&self) {
        for name in ["server.crt", "server.key", "ca.crt"] {
            self.cluster.write_file(name, &self.directory.read_bytes(name)).unwrap();
        }
        self.cluster.write_file("pg_hba.conf", HBA_RULES.as_bytes()).unwrap();
        self.cluster.write_file("postgresql.auto.conf", b"ssl=on\nssl_ca_file='ca.crt'\n").unwrap();
        self.cluster.stop_immediately().unwrap();
        self.cluster.start().unwrap();
    }

    /// Connects with `settings`: URL parameters in lower case, environment variables in upper case.
    /// The error is the standard error of the command.
    fn connect(&self, settings: &str) -> Result<(), String> {
        let (variables, parameters): (Vec<_>, Vec<_>) =
            settings.split(' ').partition(|setting| setting.starts_with(char::is_uppercase));
        let url = self.cluster.get_url().replace("editcast@127.0.0.1", "encrypted@");
        let arguments =
            format!("key create --scope admin --workspace {url}?{}", parameters.join("&"));
        let mut command = self.directory.create_command(&arguments);
        command.env("HOME", self.directory.get_path("")).env_remove("SSL_CERT_DIR");
        command.envs(variables.iter().filter_map(|variable| variable.split_once('=')));
        let output = command.output().unwrap();
        if output.status.success() {
            Ok(())
        } else {
            Err(String::from_utf8(output.stderr).unwrap())
        }
    }

    fn assert_connects(&self, settings: &str) {
        assert_eq!(self.connect(settings), Ok(()), "{settings}");
    }

    fn assert_fails(&self, settings: &str, expected: &str) {
        let message = self.connect(settings).expect_err(settings);
        assert!(message.contains(expected), "{settings}: {message}");
    }
}

#[test]
fn required_tls_never_falls_back_to_plain_text() {
    let fixture = TlsFixture::new();
    fixture.assert_connects("host=127.0.0.1");
    for settings in [
        "host=127.0.0.1 PGSSLMODE=require",
        "host=127.0.0.1 PGREQUIRESSL=1",
        "hostaddr=127.0.0.1 sslmode=require",
        "host=127.0.0.1 sslmode=verify-ca sslrootcert=ca.crt",
    ] {
        fixture.assert_fails(settings, "server does not support TLS");
    }
}

#[test]
fn each_ssl_mode_has_libpq_meaning() {
    let fixture = TlsFixture::new();
    fixture.create_server_certificate_with_alternative_name();
    fixture.enable_tls();
    for settings in [
        "host=127.0.0.1",
        "hostaddr=127.0.0.1",
        "hostaddr=127.0.0.1 PGSSLMODE=require",
        "host=127.0.0.1 sslmode=allow",
        "host=127.0.0.1 sslmode=prefer user=plain",
        "host=127.0.0.1 sslmode=disable user=plain PGSSLMODE=require",
        "host=127.0.0.1 sslmode=verify-ca sslrootcert=ca.crt",
        "host=localhost hostaddr=127.0.0.1 sslmode=verify-full sslrootcert=ca.crt",
        "PGHOST=localhost PGHOSTADDR=127.0.0.1 PGSSLMODE=verify-full PGSSLROOTCERT=ca.crt",
        "host=localhost hostaddr=127.0.0.1 sslrootcert=system SSL_CERT_FILE=ca.crt",
        "host=127.0.0.1 user=scram channel_binding=require PGPASSWORD=password",
    ] {
        fixture.assert_connects(settings);
    }
    for (settings, expected) in [
        ("sslmode=disable", "no encryption"),
        ("user=plain PGSSLMODE=require", "pg_hba.conf"),
        ("user=scram password=wrong", "password authentication failed"),
        ("sslmode=require sslrootcert=other.crt", "invalid peer certificate"),
        ("sslmode=require sslrootcert=absent.crt", "absent.crt"),
        ("sslmode=verify-ca sslrootcert=other.crt", "invalid peer certificate"),
        ("sslmode=verify-full sslrootcert=ca.crt", "NotValidForName"),
        ("sslmode=verify-full sslrootcert=ca.crt host=ignored.test", "NotValidForName"),
        ("sslrootcert=system host=localhost SSL_CERT_FILE=other.crt", "invalid peer certificate"),
    ] {
        fixture.assert_fails(&format!("host=127.0.0.1 hostaddr=127.0.0.1 {settings}"), expected);
    }

    fs::create_dir(fixture.directory.get_path(".postgresql")).unwrap();
    let default_root_path = fixture.directory.get_path(".postgresql/root.crt");
    fs::copy(fixture.directory.get_path("other.crt"), default_root_path).unwrap();
    fixture.assert_fails("host=127.0.0.1 sslmode=require", "invalid peer certificate");
}

#[test]
fn certificates_from_postgresql_manual_are_verified() {
    let fixture = TlsFixture::new();
    let verify_settings = "host=localhost hostaddr=127.0.0.1 sslmode=verify-full";
    fixture.create_self_signed_certificate("server", "localhost");
    fixture.enable_tls();
    fixture.assert_connects(&format!("{verify_settings} sslrootcert=server.crt"));
    fixture
        .assert_fails(&format!("{verify_settings} sslrootcert=ca.crt"), "invalid peer certificate");

    fixture.create_signed_certificate("server", "localhost", "-days 1");
    fixture.enable_tls();
    fixture.assert_connects(&format!("{verify_settings} sslrootcert=ca.crt"));
    fixture.assert_connects(&format!(
        "{verify_settings} sslrootcert=ca.crt ssl_max_protocol_version=TLSv1.2"
    ));
    fixture.assert_fails(
        &format!("{verify_settings} sslrootcert=other.crt"),
        "invalid peer certificate",
    );
    fixture.assert_fails(
        &format!("{verify_settings} sslrootcert=ca.crt host=db.test"),
        "NotValidForName",
    );

    fixture.create_signed_certificate("server", "localhost", "-days 0");
    fixture.enable_tls();
    // The certificate is valid in the second of its creation.
    thread::sleep(Duration::from_secs(1));
    fixture.assert_fails(&format!("{verify_settings} sslrootcert=ca.crt"), "Expired");
}

#[test]
fn client_certificate_and_revocation_list_are_used() {
    let fixture = TlsFixture::new();
    fixture.create_server_certificate_with_alternative_name();
    fixture.create_signed_certificate("client", "certified", "-days 1");
    fixture.enable_tls();
    fixture.assert_connects("host=127.0.0.1 user=certified sslcert=client.crt sslkey=client.key");
    fixture.assert_fails("host=127.0.0.1 user=certified", "client certificate");

    let ca_config = "[ca]\ndefault_ca=default\n[default]\ndatabase=index\ncrlnumber=number\ndefault_md=sha256\ndefault_crl_days=1\n";
    for (name, contents) in [("ca.cnf", ca_config), ("index", ""), ("number", "01\n")] {
        fixture.directory.write_file(name, contents);
    }
    let ca_command = "ca -config ca.cnf -cert ca.crt -keyfile ca.key";
    let settings = "host=127.0.0.1 sslmode=verify-ca sslrootcert=ca.crt PGSSLCRL=ca.crl";
    fixture.run_openssl(&format!("{ca_command} -gencrl -out ca.crl"));
    fixture.assert_connects(settings);
    fixture.run_openssl(&format!("{ca_command} -revoke server.crt"));
    fixture.run_openssl(&format!("{ca_command} -gencrl -out ca.crl"));
    fixture.assert_fails(settings, "Revoked");
}

#[test]
fn unresponsive_server_times_out_and_next_host_is_tried() {
    let fixture = TlsFixture::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let unresponsive_address = listener.local_addr().unwrap();
    let settings = format!("host=127.0.0.1 port={} connect_timeout=1", unresponsive_address.port());
    fixture.assert_fails(&settings, "connect_timeout");
    let url = fixture.cluster.get_url().replace('@', &format!("@{unresponsive_address},"));
    let arguments = format!("key create --scope admin --workspace {url}?connect_timeout=2");
    assert_starts_with(&fixture.directory.run_command(&arguments), "eck_");
}
