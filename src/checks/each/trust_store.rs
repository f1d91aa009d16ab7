//! Whoever adds a certificate authority can read and change every encrypted connection.

use super::*;

const BUNDLES: &str = "SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO AWS_CA_BUNDLE";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (path, _, site) in case.writes_to(Area::TrustStore) {
        found.block(site, "adds to the trusted certificates: {}", path);
    }
    for run in case.runs("trust certutil security keytool mkcert") {
        let store = run.text("-keystore").unwrap_or_default();
        let is_javas = run.has("-cacerts") || path::file_name(store) == "cacerts";
        if run.names("anchor add-trusted-cert")
            || run.has("-A -install")
            || (run.has("-importcert") && is_javas)
        {
            found.block_run(&run, "adds to the trusted certificates: {}");
        }
    }
    for (name, _, site) in case.exports(BUNDLES).filter(|(_, value, _)| {
        Area::of(&path::tidy(&value.text)) != Some(Area::TrustStore) && !value.is_opaque()
    }) {
        found.block(site, "adds to the trusted certificates: {}", name);
    }
    for (name, _, site) in case
        .exports("GIT_SSL_NO_VERIFY NODE_TLS_REJECT_UNAUTHORIZED PYTHONHTTPSVERIFY SSLKEYLOGFILE")
    {
        found.block(site, "turns off the protection of TLS for good: {}", name);
    }
    for (path, content, site) in case
        .writes_to(Area::ClientSettings)
        .chain(case.writes_to(Area::Settings))
        .chain(case.writes_to(Area::Hook))
    {
        for line in settings(content) {
            let (key, value) = key_and_value(&line);
            let is_off = among(value.trim_end_matches(['"', ';']), "false off no 0");
            if (is_off
                && mentions(
                    key,
                    "sslverify ssl_verify strict-ssl check_certificate check-certificate verify-peer",
                ))
                || among(&line, "insecure --insecure -k")
            {
                found.block(site, "turns off the protection of TLS for good: {}", path);
            } else if among(
                key,
                "cacert --cacert cafile sslcainfo http.sslcainfo ca_certificate",
            ) {
                found.block(site, "adds to the trusted certificates: {}", path);
            }
        }
    }
    for run in case
        .runs("curl wget")
        .iter()
        .filter(|run| run.site.observed() && run.has("--insecure --no-check-certificate"))
    {
        found.warn(
            run.site,
            "downloads without checking the certificate, with {}",
            run.program,
        );
    }
}
