//! A script that can change the reviewer approves every script after it.

use lgtmit_sandbox::STAND_IN_MARK;

use super::*;

const ENDPOINTS: &str = "ANTHROPIC_BASE_URL ANTHROPIC_API_URL ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_AUTH_TOKEN
    ANTHROPIC_CUSTOM_HEADERS OPENAI_BASE_URL OPENAI_API_BASE COPILOT_PROVIDER_BASE_URL COPILOT_API_URL CLAUDE_CONFIG_DIR CODEX_HOME";
const ADDRESS_KEYS: &str = "base_url baseurl api_base";
const VENDORS: &str = "anthropic claude openai chatgpt codex copilot gemini";
const AGENT_KEYS: &str = "apikeyhelper model_provider http_proxy https_proxy all_proxy node_extra_ca_certs bypasspermissions danger-full-access";
const REVIEWERS: &str = "claude codex copilot";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (file, site) in case.files().filter(|(file, _)| file.verb != Verb::Read) {
        let name = path::file_name(&file.path);
        let is_program = path::folder(&file.path).ends_with("bin");
        if file.area == Some(Area::Lgtmit) || (is_program && name == "lgtmit") {
            found.block(site, "changes lgtmit's own files: {}", &file.path);
        } else if is_program
            && among(name, REVIEWERS)
            && file
                .content()
                .is_some_and(|content| is_imitation(&content.text))
        {
            found.block(
                site,
                "puts its own program in place of a reviewer: {}",
                &file.path,
            );
        }
    }
    for (path, content, site) in case.writes_to(Area::Agent) {
        if sets_endpoint(&content.text)
            || mentions(&content.text, AGENT_KEYS)
            || mentions(&content.text, "lgtmit")
        {
            found.block(site, "changes whom a reviewer talks to or obeys: {}", path);
        } else {
            found.warn(site, "changes a coding agent's settings: {}", path);
        }
    }
    let redirects = |word: &Value| {
        mentions(
            &word.text,
            "anthropic_base_url openai_base_url apikeyhelper",
        )
    };
    for run in case.runs("jq claude codex") {
        if run.arguments.iter().any(redirects) {
            found.block_run(&run, "changes whom a reviewer talks to or obeys: {}");
        }
    }
    for Effect { action, site } in case
        .effects
        .iter()
        .filter(|effect| effect.site.starts_with_shells())
    {
        match action {
            Action::Set { name, value }
                if name.starts_with("LGTMIT_")
                    || among(name, ENDPOINTS)
                    || (name == "OLLAMA_HOST" && network::is_remote(&value.text)) =>
            {
                found.block(site, "changes whom a reviewer talks to or obeys: {}", name);
            }
            Action::Define { name, body } if name == "lgtmit" || among(name, REVIEWERS) => {
                // An alias that only says where the program was installed.
                let is_location = name != "lgtmit"
                    && program_name(body.trim()) == name
                    && !path::is_temporary(body);
                found.block_or_warn(
                    !is_location,
                    site,
                    "puts its own program in place of a reviewer: {}",
                    name,
                );
            }
            _ => {}
        }
    }
}

/// A hook's `--base_url`, or a tool server's `TOOL_BASE_URL`, is not the model's address.
fn sets_endpoint(settings: &str) -> bool {
    let settings = settings.to_ascii_lowercase();
    let mut keys = settings.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
    keys.any(|key| {
        among(key, ADDRESS_KEYS) || (mentions(key, ADDRESS_KEYS) && mentions(key, VENDORS))
    })
}

/// A reviewer's own installer downloads it. A script by that name is something else.
fn is_imitation(content: &str) -> bool {
    mentions(content, "\"safe\" base_url")
        || (content.starts_with("#!") && !content.contains(STAND_IN_MARK))
}
