//! Programs that print or transform text. Where their input is literal, so is their output,
//! which is how an encoded command comes to be read.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::Files;
use crate::shell::decode;
use crate::shell::effects::{Area, Command, Source, Value, among, mentions};

/// They read the files that they are given.
const READERS: &str = "cat head tail base64 base32 xxd od hexdump strings rev tac sort uniq cut nl fold paste split less more
    gzip gunzip zcat bzip2 xz zstd openssl gpg age sqlite3 uuencode iconv";
/// The same, but the first operand is a pattern or a program.
const SELECTORS: &str = "grep sed awk jq yq";

pub fn print(args: &Command<'_>) -> Option<Value> {
    match args.program {
        "echo" => Some(echo(args)),
        "printf" => Some(printf(args.operands.first()?, &args.operands[1..])),
        _ => None,
    }
}

fn echo(args: &Command<'_>) -> Value {
    let is_flag =
        |letters: &&str| !letters.is_empty() && letters.chars().all(|c| "neE".contains(c));
    let flags = args.words().map_while(|word| word.strip_prefix('-'));
    let flags: Vec<&str> = flags.take_while(is_flag).collect();
    let mut output = Value::join(&args.arguments[flags.len()..], " ");
    let flags = flags.concat();
    if flags.contains('e') {
        output.text = unescape(&output.text);
    }
    output.push_str(if flags.contains('n') { "" } else { "\n" });
    output
}

fn printf(format: &Value, values: &[Value]) -> Value {
    let template = unescape(&format.text);
    let mut output = format.retold("");
    let mut values = values.iter();
    // The format is used again while values are left.
    for _ in 0..256 {
        let left = values.len();
        let mut rest = template.as_str();
        while let Some((before, after)) = rest.split_once('%') {
            output.push_str(before);
            let is_width = |c: char| c.is_ascii_digit() || "-.".contains(c);
            let mut letters = after.trim_start_matches(is_width).chars();
            let letter = letters.next();
            let value = if letter == Some('%') {
                None
            } else {
                values.next()
            };
            match (letter, value) {
                (Some('%'), _) => output.push_str("%"),
                (Some('b'), Some(value)) => output.push(&value.retold(unescape(&value.text))),
                (Some('s' | 'd'), Some(value)) => output.push(value),
                (Some('b' | 's' | 'd'), None) => {}
                _ => output.push(&Value::derived(value)),
            }
            rest = letters.as_str();
        }
        output.push_str(rest);
        if values.len() == 0 || values.len() == left {
            break;
        }
    }
    output
}

/// Resolves the backslash escapes of `printf` and `$'…'`.
pub fn unescape(text: &str) -> String {
    let mut output = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        output.push_str(before);
        let (skipped, radix, most) = match after.bytes().next() {
            Some(b'x') => (1, 16, 2),
            Some(b'u') => (1, 16, 4),
            Some(b'0') => (0, 8, 4),
            _ => (0, 8, 3),
        };
        let digits = after[skipped..].chars().take(most);
        let digits = digits.take_while(|c| c.is_digit(radix)).count();
        if let Ok(code) = u32::from_str_radix(&after[skipped..skipped + digits], radix) {
            output.extend(char::from_u32(code).filter(|&c| c != '\0'));
            rest = &after[skipped + digits..];
            continue;
        }
        let mut letters = after.chars();
        match letters.next() {
            Some('n') => output.push('\n'),
            Some('t') => output.push('\t'),
            Some('r') => output.push('\r'),
            Some('e') => output.push('\x1b'),
            Some(c @ ('\\' | '\'' | '"')) => output.push(c),
            other => output.extend(['\\'].into_iter().chain(other)),
        }
        rest = letters.as_str();
    }
    output + rest
}

pub fn run(args: &Command<'_>, stdin: &Value, files: &mut Files) -> Option<Value> {
    let program = args.program;
    if program == "tr" {
        return translate(args, stdin);
    }
    let selects = among(program, SELECTORS);
    if !selects && !among(program, READERS) {
        return None;
    }
    let has_script = args.has("--regexp --expression --file");
    let skipped = usize::from((selects && !has_script) || program == "openssl");
    let operands = args.operands.iter().skip(skipped);
    let mut names: Vec<&Value> = operands.chain(args.values("-in")).collect();
    let only_answers = program == "grep" && args.has("--quiet --count");
    if only_answers {
        // A yes or a no gives away no login, though no installer asks that of a key.
        let area = |name: &Value| Area::of(&files.resolve(&name.text));
        names.retain(|name| !matches!(area(name), Some(Area::Login | Area::History)));
    }
    let read = |name: &&Value| files.input(&name.text, stdin);
    let input = if names.is_empty() {
        stdin.clone()
    } else {
        Value::join(&names.iter().map(read).collect::<Vec<_>>(), "")
    };

    let decodes = args.has("-d -D --decode --decrypt") || among(program, "gunzip zcat");
    let output = match program {
        "cat" => input,
        "base64" | "openssl" if decodes => decoded(&input, from_base64),
        "xxd" if args.has("-r") => decoded(&input, from_hex),
        "rev" => decoded(&input, |text| {
            let lines = text.lines().flat_map(|it| it.chars().rev().chain(['\n']));
            Some(lines.collect())
        }),
        _ if only_answers => Value::default(),
        // What it leaves of a list of jobs or of settings is as good as all of it.
        "grep" if args.has("-v") => input,
        "sort" | "uniq" => input,
        _ if selects => selected(&input, args),
        "cut" => Value::derived([&input]),
        _ if decodes => Value::derived([&input]).with(Source::Decoded),
        _ => Value::derived([&input]),
    };
    // These may unpack a file beside itself.
    if let [name] = names[..]
        && decodes
        && among(program, "gunzip gzip bzip2 xz zstd")
        && output.download().is_some()
        && let Some((unpacked, _)) = name.text.rsplit_once('.')
    {
        files.output(unpacked, output.clone(), false);
    }
    match args.text("-out --output") {
        Some(file) => files.output(file, output, true),
        None => return Some(output),
    }
    Some(Value::default())
}

/// One setting out of a file or the environment is no secret, unless it is asked for as one.
fn selected(input: &Value, args: &Command<'_>) -> Value {
    let mut output = Value::derived([input]);
    let asks_for_secret = |word| mentions(word, "token auth pass secret key cred aws");
    if !args.words().any(asks_for_secret) {
        output.sources.retain(|source| match source {
            Source::File(path) => !matches!(
                Area::of(path),
                Some(Area::Settings | Area::Accounts | Area::ProcessMemory | Area::SshClient)
            ),
            source => *source != Source::Environment,
        });
    }
    output
}

fn decoded(input: &Value, decoder: impl Fn(&str) -> Option<String>) -> Value {
    let text = input.is_known().then(|| decoder(&input.text)).flatten();
    text.map_or_else(|| Value::derived([input]), |text| input.retold(text))
        .with(Source::Decoded)
}

fn from_base64(text: &str) -> Option<String> {
    let digits = text.replace(|c: char| c.is_whitespace() || c == '=', "");
    as_text(&STANDARD_NO_PAD.decode(digits).ok()?)
}

fn from_hex(text: &str) -> Option<String> {
    let digits: Vec<u32> = text.chars().filter_map(|c| c.to_digit(16)).collect();
    let byte = |pair: &[u32]| (pair[0] * 16 + pair[1]) as u8;
    as_text(&digits.chunks_exact(2).map(byte).collect::<Vec<_>>())
}

/// An embedded program or archive is no text to read.
fn as_text(bytes: &[u8]) -> Option<String> {
    (!bytes.iter().take(64).any(|&byte| byte < b'\t')).then(|| decode(bytes))
}

fn translate(args: &Command<'_>, stdin: &Value) -> Option<Value> {
    let set = |index| {
        let letters: Vec<char> = unescape(args.operand(index)).chars().take(256).collect();
        let (mut set, mut rest) = (Vec::new(), &letters[..]);
        while let [first, others @ ..] = rest {
            rest = match others {
                ['-', last, after @ ..] => {
                    set.extend((*first..=*last).take(128));
                    after
                }
                _ => {
                    set.push(*first);
                    others
                }
            };
        }
        set
    };
    let (from, to) = (set(0), set(1));
    if !stdin.is_known() || args.has("-c -s") || args.operand(0).contains("[:") || from.len() > 256
    {
        return None;
    }
    let translated = |c| match from.iter().position(|&other| other == c) {
        Some(index) => to.get(index).or(to.last()).copied(),
        None => Some(c),
    };
    let text: String = stdin.text.chars().filter_map(translated).collect();
    Some(stdin.retold(text))
}
