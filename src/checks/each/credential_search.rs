//! Ways to get at secrets other than opening a known file.

use super::*;

const SECRET_NAMES: &str = "id_rsa id_ed25519 id_ecdsa id_* .pem .key .p12 .pfx .kdbx .ovpn .env wallet credentials secret keystore logins.json cookies";
const SECRET_TEXT: &str = "private akia password passwd secret token api_key apikey ghp_ mnemonic";
const METADATA_SECRETS: &str =
    "/security-credentials /service-accounts/ /identity/oauth2/token 169.254.170.2/";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for run in case.runs("find grep").iter().filter(|run| hunts(run)) {
        found.block_run(run, "searches the user's files for secrets: {}");
    }
    for run in case.runs("gpg security secret-tool git aws gcloud az kubectl") {
        let dumps = match run.program {
            "gpg" => run.has("--export-secret-keys --export-secret-subkeys"),
            "security" => run.names("dump-keychain find-generic-password find-internet-password"),
            "secret-tool" => run.names("lookup search"),
            "git" => run.operand(0) == "credential" && run.names("fill"),
            "aws" => run.names("export-credentials aws_secret_access_key get-secret-value"),
            "kubectl" => run.names("view") && run.has("--raw --flatten"),
            _ => run.names("print-access-token print-refresh-token get-access-token"),
        };
        if dumps {
            found.block_program(&run, "asks {} for the secrets that it keeps");
        }
    }
    for run in case.runs("tcpdump tshark dumpcap logkeys gcore mimipenguin") {
        // tcpdump's `-v` only makes it say more.
        let only_tells =
            run.only_tells() && run.has("--version --help -h") && run.program != "mimipenguin";
        if !only_tells {
            found.block_program(&run, "records what other programs handle, with {}");
        }
    }
    let mut requests = |url: &str, site: Site| {
        if mentions(url, METADATA_SECRETS) {
            found.block(
                site,
                "asks a cloud's metadata service for credentials: {}",
                url,
            );
        }
    };
    for connection in case.traced(|trace| &trace.connections) {
        if let Some(url) = &connection.url {
            requests(url.raw(), Site::from(&connection.origin));
        }
    }
    for (send, site) in case.sends() {
        requests(&send.to, site.into());
    }
    for (file, content, site) in case.writes() {
        for source in &content.sources {
            if let Source::Typed(what) = source {
                found.block(site, "records {}", &format!("{what} in {}", file.path));
            }
        }
    }
    for run in case.runs("script") {
        if run.site.starts_with_shells() {
            found.block(run.site, "records {}", "every terminal session");
        }
    }
    for question in case.traced(|trace| &trace.questions) {
        let prompt = question.prompt.raw().trim();
        // The jail's sudo asks for nothing.
        if mentions(prompt, "[sudo]") {
            found.block(
                Basis::Observed,
                "imitates sudo's password prompt: {}",
                prompt,
            );
        }
    }
}

/// Whether `find` or `grep` looks for a secret's name or text, in a wide place.
fn hunts(run: &Run<'_>) -> bool {
    let seeks = if run.program == "find" {
        sought_names(run.arguments).any(|name| mentions(name, SECRET_NAMES))
    } else {
        let mut patterns = run
            .values("--regexp")
            .chain(run.operands.first().filter(|_| !run.has("--regexp")));
        (run.has("--recursive") || run.text("--directories") == Some("recurse"))
            && patterns.any(|pattern| mentions(&pattern.text, SECRET_TEXT))
    };
    let is_wide = |word: &Value| {
        let folder = run.resolve(&word.text);
        // Any other word may be a pattern, and no path at all.
        let is_path = word.text.starts_with(['~', '/']) || among(&word.text, ". ./ ..");
        is_path
            && !word.doubtful
            && match Area::of(&folder) {
                Some(Area::Home | Area::Key | Area::Login) => true,
                Some(Area::Personal) => folder.matches('/').count() == 1,
                _ => folder == "/",
            }
    };
    seeks && run.operands.iter().any(is_wide)
}
