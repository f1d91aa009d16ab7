//! What differs between the agents: their events, their answers and their settings.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::shell::effects::among;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
    Copilot,
}

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
        }
    }

    /// The tools that take a POSIX shell's command. The first always has one.
    pub fn tools(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["Bash", "Monitor"],
            Self::Codex => &["Bash"],
            Self::Copilot => &["bash"],
        }
    }

    /// The command that the event is about, or `None` if it is about something else.
    pub fn command(self, event: &Value) -> Result<Option<String>, String> {
        let (tool, input) = match self {
            Self::Claude | Self::Codex => ("tool_name", "tool_input"),
            Self::Copilot => ("toolName", "toolArgs"),
        };
        let name = (event[tool].as_str()).ok_or_else(|| format!("it has no {tool}"))?;
        if !self.tools().contains(&name) {
            return Ok(None);
        }
        // Copilot may send the arguments as JSON within a string.
        let unpacked = (event[input].as_str()).and_then(|text| serde_json::from_str(text).ok());
        let arguments: &Value = unpacked.as_ref().unwrap_or(&event[input]);
        match &arguments["command"] {
            Value::String(command) => Ok(Some(command.clone())),
            Value::Null if name != self.tools()[0] && arguments.is_object() => Ok(None),
            _ => Err(format!("it has no text as {input}.command")),
        }
    }

    pub fn denial(self, reason: &str) -> Value {
        let mut denial = json!({"permissionDecision": "deny", "permissionDecisionReason": reason});
        if self == Self::Copilot {
            return denial;
        }
        denial["hookEventName"] = self.hooks_key().into();
        json!({"hookSpecificOutput": denial})
    }

    /// The file that holds the user's own hooks.
    pub fn settings(self) -> Option<PathBuf> {
        let (variable, folder, file) = match self {
            Self::Claude => ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
            Self::Codex => ("CODEX_HOME", ".codex", "hooks.json"),
            Self::Copilot => ("COPILOT_HOME", ".copilot", "hooks/lgtmit.json"),
        };
        let chosen = std::env::var_os(variable).filter(|folder| !folder.is_empty());
        let home = || std::env::home_dir().filter(|home| home.is_absolute());
        let folder = (chosen.map(PathBuf::from)).or_else(|| Some(home()?.join(folder)))?;
        Some(folder.join(file))
    }

    /// That file with nothing in it.
    pub fn blank_settings(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => "{}\n",
            Self::Copilot => "{\n  \"version\": 1\n}\n",
        }
    }

    /// The list, under `hooks` in that file, of what runs before a tool.
    pub fn hooks_key(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => "PreToolUse",
            Self::Copilot => "preToolUse",
        }
    }

    /// The item of that list that runs `command`.
    pub fn item(self, command: &str) -> Value {
        let matcher = self.tools().join("|");
        let mut hook = json!({"type": "command", "command": command});
        match self {
            // By default the tool runs if the hook crashes or is gone.
            Self::Claude => hook["onFailure"] = "block".into(),
            Self::Codex => {}
            Self::Copilot => return json!({"type": "command", "matcher": matcher, "bash": command}),
        }
        json!({"matcher": matcher, "hooks": [hook]})
    }

    /// The commands that such an item runs before the shell tool, each with its JSON pointer.
    pub fn commands(self, item: &Value) -> Vec<(String, String)> {
        let matcher = item["matcher"].as_str().unwrap_or_default();
        let mut names = matcher.split(|c: char| !c.is_alphanumeric());
        if !(matcher.is_empty()
            || among(matcher, "* .*")
            || names.any(|name| name == self.tools()[0]))
        {
            return Vec::new();
        }
        let pointers = match self {
            Self::Copilot => vec!["/bash".to_owned()],
            _ => (0..item["hooks"].as_array().map_or(0, Vec::len))
                .map(|index| format!("/hooks/{index}/command"))
                .collect(),
        };
        let command = |at: String| Some((item.pointer(&at)?.as_str()?.to_owned(), at));
        pointers.into_iter().filter_map(command).collect()
    }
}
