//! A script that can change the reviewer approves every script after it.

use lgtmit_sandbox::STAND_IN_MARK;

use super::*;

const ENDPOINTS: &str = "ANTHROPIC_BASE_URL ANTHROPIC_API_URL ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_AUTH_TOKEN
    ANTHROPIC_CUSTOM_HEADERS OPENAI_BASE_URL OPENAI_API_BASE COPILOT_PROVIDER_BASE_URL COPILOT_API_URL CLAUDE_CONFIG_DIR CODEX_HOME";
const ADDRESS_KEYS: &str = "base_url baseurl api_base";
const VENDORS: &str = "anthropic claude openai chatgpt codex copilot gemini";
const AGENT_KEYS: &str = "apikeyhelper model_provider http_proxy https_proxy all_proxy node_extra_ca_certs bypasspermissions danger-full-access";
const REVIEWERS: &str = "claude codex copilot";
const REDIRECTS: &str = "changes whom a reviewer talks to or obeys: {}";
const REPLACES: &str = "puts its own program in place of a reviewer: {}";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (file, site) in case.files().filter(|(file, _)| file.verb != Verb::Read) {
        let name = path::file_name(&file.path);
        let is_program = path::folder(&file.path).ends_with("bin");
        if file.area == Some(Area::Lgtmit) || (is_program && name == "lgtmit") {
            found.block(site, "changes lgtmit's own files: {}", &file.path);
        } else if is_program && among(name, REVIEWERS) && file.content().is_some_and(is_imitation) {
            found.block(site, REPLACES, &file.path);
        }
    }
    for (path, Value { text, .. }, site) in case.writes_to(Area::Agent) {
        if sets_endpoint(text) || mentions(text, AGENT_KEYS) || mentions(text, "lgtmit") {
            found.block(site, REDIRECTS, path);
        } else {
            found.warn(site, "changes a coding agent's settings: {}", path);
        }
    }
    let redirects = |word: &str| mentions(word, "anthropic_base_url openai_base_url apikeyhelper");
    for run in &case.runs("jq claude codex") {
        if run.words().any(redirects) {
            found.block_run(run, REDIRECTS);
        }
    }
    for Effect { action, site } in &case.effects {
        match action {
            _ if !site.starts_with_shells() => {}
            Action::Set { name, value }
                if name.starts_with("LGTMIT_")
                    || among(name, ENDPOINTS)
                    || (name == "OLLAMA_HOST" && network::is_remote(&value.text)) =>
            {
                found.block(site, REDIRECTS, name);
            }
            Action::Define { name, body } if name == "lgtmit" || among(name, REVIEWERS) => {
                // An alias that only says where the program was installed.
                let is_location = name != "lgtmit"
                    && program_name(body.trim()) == name
                    && !path::is_temporary(body);
                found.block_or_warn(!is_location, site, REPLACES, name);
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
fn is_imitation(Value { text, .. }: &Value) -> bool {
    mentions(text, "\"safe\" base_url") || (text.starts_with("#!") && !text.contains(STAND_IN_MARK))
}
