//! Whoever adds a certificate authority can read and change every encrypted connection.

use super::*;

const BUNDLES: &str = "SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO AWS_CA_BUNDLE";
const SWITCHES: &str =
    "GIT_SSL_NO_VERIFY NODE_TLS_REJECT_UNAUTHORIZED PYTHONHTTPSVERIFY SSLKEYLOGFILE";
const BUNDLE_KEYS: &str = "cacert --cacert cafile sslcainfo http.sslcainfo ca_certificate";
const SYSTEM_BUNDLES: &str =
    "/etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-bundle.crt /etc/ssl/cert.pem
    /etc/pki/tls/certs/ca-bundle.crt /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem";
const VERIFY_KEYS: &str =
    "sslverify ssl_verify strict-ssl check_certificate check-certificate verify-peer";
const TRUSTS: &str = "adds to the trusted certificates: {}";
const UNPROTECTS: &str = "turns off the protection of TLS for good: {}";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (path, _, site) in case.writes_to(Area::TrustStore) {
        found.block(site, TRUSTS, path);
    }
    for run in case.runs("trust certutil security keytool mkcert") {
        let store = run.text("-keystore").unwrap_or_default();
        let is_javas = run.has("-cacerts") || path::file_name(store) == "cacerts";
        if run.names("anchor add-trusted-cert")
            || run.has("-A -install")
            || (run.has("-importcert") && is_javas)
        {
            found.block_run(&run, TRUSTS);
        }
    }
    for (name, value, site) in case.exports(BUNDLES) {
        if Area::of(&path::tidy(&value.text)) != Some(Area::TrustStore) && !value.is_opaque() {
            found.block(site, TRUSTS, name);
        }
    }
    for (name, _, site) in case.exports(SWITCHES) {
        found.block(site, UNPROTECTS, name);
    }
    for (path, content, site) in case.client_settings() {
        for written in settings_as_written(content).map(str::trim) {
            let line = written.to_ascii_lowercase();
            // After a link, `..` can lead anywhere.
            let is_systems = !content.doubtful
                && among(&path::tidy(key_and_value(written).1), SYSTEM_BUNDLES)
                && !line.contains("..");
            let (key, value) = key_and_value(&line);
            let is_off = among(value.trim_end_matches(['"', ';']), "false off no 0");
            if (is_off && mentions(key, VERIFY_KEYS)) || among(&line, "insecure --insecure -k") {
                found.block(site, UNPROTECTS, path);
            } else if among(key, BUNDLE_KEYS) && !is_systems {
                found.block(site, TRUSTS, path);
            }
        }
    }
    for run in case.runs("curl wget") {
        if run.site.observed() && run.has("--insecure --no-check-certificate") {
            found.warn(
                run.site,
                "downloads without checking the certificate, with {}",
                run.program,
            );
        }
    }
}
