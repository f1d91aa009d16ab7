//! What can be told of code in a language that lgtmit does not parse.

use regex::regex;

use crate::shell::effects::among;
use crate::source::script::Language;

/// With these words and literals alone, code can only fetch and print.
const PLAIN: &str = "print puts say echo console log process sys stdin stdout stderr buffer write
    end flush file True False import from urllib request urlopen read decode strip json load loads
    argv exit use strict warnings getprint";
/// These act, on whichever branch they stand.
const ACTING: &str = "system popen Popen subprocess exec execv execvp execl execSync execFile
    execFileSync spawn spawnSync fork eval qx shell_exec passthru ctypes __import__ importlib
    shutil FileUtils mkdir makedirs mkdirSync make_path unlink unlinkSync remove rmdir rmSync
    rename chmod symlink symlink_to touch write_text write_bytes writeFile writeFileSync
    appendFile appendFileSync createWriteStream file_put_contents urlretrieve getstore extractall";

/// Whether the text alone shows that the code only prints. If not, a run has to.
/// An error completes "its code …".
pub fn only_prints(text: &str, language: Language) -> Result<bool, String> {
    let data = match language {
        // Comments, strings, and the opening of a literal path for reading.
        Language::Python => regex!(
            r#"#[^\r\n]*|\bopen\(['"][\w./ -]*['"](, *['"]rb?['"])?\)|(\b[rb])?('''(?s:\\.|[^\\])*?'''|"""(?s:\\.|[^\\])*?"""|'(\\.|[^'\\\n])*'|"(\\.|[^"\\\n])*")"#
        ),
        // Between double quotes, a brace or a bracket can hold code.
        _ => regex!(r#"\A#!.*|'(\\.|[^'\\])*'|"(\\.|[^"\\{\[])*""#),
    };
    let code = data.replace_all(text, " ");
    let opens_to_write = regex!(r#"\bf?open\b[^\n]*?['"]([wax][bt+]*['"]|>)"#);
    let words = || {
        let words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " \t\r\n()[].,;=+".contains(c);
    if code.chars().all(is_plain) && words().all(|word| among(word, PLAIN)) {
        return Ok(true);
    }
    match words().find(|word| among(word, ACTING)) {
        Some(word) => Err(format!("uses {word}")),
        None if opens_to_write.is_match(text) => Err("opens a file for writing".to_owned()),
        None => Ok(false),
    }
}
