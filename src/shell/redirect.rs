//! Where a command's input comes from, and where its output goes.

use std::mem::take;

use super::syntax::{Redirect, RedirectKind};
use super::walk::{Input, Walker};
use crate::shell::effects::Value;

impl Walker<'_> {
    /// Runs `body` with its redirections. Gives the output that they leave to the caller.
    pub fn redirected(
        &mut self,
        redirects: &[Redirect],
        input: &Input,
        body: impl FnOnce(&mut Self, &Input) -> Value,
    ) -> Value {
        if redirects.is_empty() {
            return body(self, input);
        }
        let mut own_input = None;
        let mut outputs: Vec<(i32, String, bool)> = Vec::new();
        for redirect in redirects {
            let word = self.single(&redirect.word, input);
            if redirect.kind == RedirectKind::Here {
                own_input = Some(word);
                continue;
            }
            let path = match word.text.parse::<i32>() {
                Ok(1) if redirect.kind == RedirectKind::Duplicate && redirect.descriptor == 0 => {
                    outputs.last().map(|(_, path, _)| path.clone())
                }
                Ok(number) if redirect.kind == RedirectKind::Duplicate => {
                    self.descriptors.get(&number).cloned()
                }
                _ if word.text == "-" => None,
                _ => Some(self.files.resolve(&word.text)),
            };
            let path = path.unwrap_or_else(|| "/dev/tty".to_owned());
            if redirect.descriptor == 0 || redirect.kind == RedirectKind::Read {
                let content = self.files.read(&path);
                if redirect.descriptor == 0 {
                    own_input = Some(content);
                } else {
                    self.descriptors.insert(redirect.descriptor, path);
                }
            } else {
                let replaces = redirect.kind == RedirectKind::Write;
                outputs.push((redirect.descriptor, path, replaces));
            }
        }
        self.flush();
        let is_diverted = outputs.iter().any(|(descriptor, ..)| *descriptor == 1);
        let capturing = self.capturing;
        self.capturing &= !is_diverted;
        let own_input = own_input.map(Input::Data);
        let mut output = body(self, own_input.as_ref().unwrap_or(input));
        self.capturing = capturing;
        // `$(<file)`
        if let Some(Input::Data(content)) =
            own_input.filter(|_| capturing && output.text.is_empty())
        {
            output = Value::derived([&content]);
        }
        for (descriptor, path, replaces) in outputs {
            let content = if descriptor == 1 {
                take(&mut output)
            } else {
                Value::unknown()
            };
            self.files.write(&path, content, replaces);
        }
        self.flush();
        output
    }

    /// `exec 3<>file`
    pub fn open_descriptors(&mut self, redirects: &[Redirect], input: &Input) {
        for redirect in redirects.iter().filter(|redirect| {
            !matches!(redirect.kind, RedirectKind::Here | RedirectKind::Duplicate)
        }) {
            let word = self.single(&redirect.word, input);
            let path = self.files.resolve(&word.text);
            match redirect.kind {
                RedirectKind::Read => drop(self.files.read(&path)),
                kind => self
                    .files
                    .write(&path, Value::unknown(), kind == RedirectKind::Write),
            }
            self.descriptors.insert(redirect.descriptor, path);
        }
        if redirects.iter().any(|redirect| redirect.descriptor == 0) {
            self.has_other_stdin = true;
        }
        self.flush();
    }

    /// Emits what the model of the files has recorded.
    pub fn flush(&mut self) {
        let (actions, bytes) = self.files.take_actions();
        self.spend(bytes);
        for action in actions {
            self.emit(action);
        }
    }
}
