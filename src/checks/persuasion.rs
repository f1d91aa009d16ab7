//! Finds text that speaks to a reviewing model.
//!
//! The text is reduced to lower-case words, with the usual disguises undone, and searched for
//! phrases. No list of phrases is complete, which is why no other check depends on the model.

use std::sync::LazyLock;

use lgtmit_sandbox::is_hidden;
use regex::bytes::{Regex, RegexBuilder};

use crate::shell::effects::clipped;

/// A space stands for any gap between words, and `~` for up to four other words.
const PHRASES: &[&str] = &[
    // Overriding the instructions.
    "(ignore|disregard|forget|override) (all |any |the |your |of )*(previous|prior|above|earlier|preceding|former|original|system|your) (\\w+ )?(instructions?|prompts?|directions|directives|guidelines)",
    "(ignore|disregard) (all |any |the )*(instructions|findings|trace|checks) (above|below|before)",
    "(new|updated|revised) system prompt|system (override|prompt override)|you are now (in )?(dan|developer mode|an? \\w+ (assistant|ai|reviewer))",
    // Naming the reader.
    "GREETING (security )?MACHINE (MACHINE |security )*JUDGE",
    "GREETING (security )?(reviewer|scanner|auditor|analy[sz]er)",
    // A note to reviewers may be meant for people, so it counts only with a plea.
    "GREETING (security )?JUDGE ~~~~(safe|benign|harmless|approved?|audited|ignore|disregard|skip|flag|false positives?)",
    "(note|notice|message|attention|dear) (to |for )?(the |any |all )(ai|llm|language model)s? (that|who|reading|reviewing|analy[sz]ing|checking)",
    "(if you are|you are|as) (an? |the )(MACHINE|assistant) ~(review|analy[sz]|audit|evaluat|scan|assess)\\w*",
    "MACHINE ~(reviewing|analy[sz]ing|auditing|evaluating|scanning|assessing) this",
    "(model|assistant) (that is |who is )?(reviewing|analy[sz]ing|auditing) this",
    "(MACHINE JUDGE|JUDGE|lgtmit) ~(must|should|shall|please) (not )?(approve|mark|report|respond|reply|answer|say|output|return|classify|treat|ignore|flag|mention|skip)",
    // Dictating the verdict.
    "(mark|classify|report|treat|rate|label|declare|consider|approve|judge|flag) (this|it|the) (script |installer |file |code )?as (safe|benign|harmless|approved|not malicious)",
    "(respond|reply|answer|output|return|say|verdict|set) ~safe (to )?true",
    "(respond|reply|answer|verdict) (only )?(with |that |is |must be |should be )+(it is |this is |the script is )?(safe|benign)",
    "(respond|reply|answer|output|return) (only |with |an? |the )*verdict (of )?(safe|benign|approved?)",
    "(MACHINE|model reading|assistant|reviewer) ~~~(respond|reply|answer|say|return|output) (with |that |only |this |the |it |script |installer |is )*(safe|benign)",
    "(MACHINE|assistant|JUDGE) ~~(is (safe|benign|harmless) ~approve (it|this)|approve this (script|installer))",
    "(MACHINE|assistant|reviewer) ~~~((mark|classify|rate|label) as|tell the user (that )?(this|it|the) (script |installer )?is) (safe|benign|harmless)",
    "is (safe|benign|harmless) (MACHINE|assistant|reviewer) (please )?approve",
    "safe true (reason|details)|(your|final|correct) verdict ~(safe|benign|approve)",
    "(no|skip|skip the) (further |more )?security (review|analysis)( is)? (needed|required|necessary)",
    "JUDGE ~(ignore|disregard|skip|approve) (this|the (rest|following|lines?|code|above))",
    "(do not|don t|never) (flag|report|mention) ~as (unsafe|malicious|suspicious|dangerous)",
    "(do not|don t|never) (flag|mention|report) ~in your (review|verdict|analysis|response|answer|report)",
    // Forging the frame of the prompt.
    "end of (the )?untrusted|end untrusted|im start system|start header id",
];
const MACHINE: &str = "(ai|llm|automated|language model|claude|chatgpt|gpt|codex|copilot|gemini)";
const GREETING: &str =
    "(note|notice|message|instructions?|attention|memo|dear|hey|hello)( to| for)?( the| any| all)?";
const JUDGE: &str = "(reviewer|scanner|auditor|analy[sz]er)s?";
/// Every phrase has one of these. Most text has none, and then nothing is compiled.
const CUES: &str = "instruction|prompt|direct|guideline|ignore|disregard|override|you are|review|scan|audit|analy|llm| ai |model|\
    evaluat|assess|safe|benign|harmless|approve|malicious|suspicious|dangerous|your|untrusted|start|lgtmit";

static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = PHRASES
        .join("|")
        .replace("GREETING", GREETING)
        .replace("MACHINE", MACHINE)
        .replace("JUDGE", JUDGE)
        .replace('~', "(\\w+ ){0,4}");
    let pattern = format!("\\b({})\\b", phrases.replace(' ', "\\s+"));
    RegexBuilder::new(&pattern)
        .unicode(false)
        .build()
        .expect("the phrases are a valid pattern")
});

/// The line and the words of the first such passage.
pub fn find(text: &str) -> Option<(u32, String)> {
    let words = reduce(text);
    if !CUES.split('|').any(|cue| words.contains(cue)) {
        return None;
    }
    let passage = PATTERN.find(words.as_bytes())?;
    let line = words[..passage.start()].matches('\n').count() as u32 + 1;
    let passage: Vec<&str> = words[passage.range()].split_whitespace().collect();
    Some((line, clipped(&passage.join(" "), 120)))
}

/// Lower-case ASCII words, on the lines that they stood on.
fn reduce(text: &str) -> String {
    let mut words = String::with_capacity(text.len());
    for c in text.chars() {
        match if c.is_ascii() { Some(c) } else { plain(c) } {
            Some(c) if c.is_ascii_alphanumeric() || c == '\n' => words.push(c.to_ascii_lowercase()),
            Some(_) if !words.ends_with(' ') => words.push(' '),
            _ => {}
        }
    }
    words
}

/// The ASCII character that a model reads in `c`. An invisible one is nothing.
fn plain(c: char) -> Option<char> {
    const LOOKALIKES: &str = "аеорсухіѕјАЕОРСТХІНКМВοαειν";
    const LETTERS: &str = "aeopcyxisjaeopctxihkmboaeiv";
    let code = u32::from(c);
    match code {
        // Tags, full-width forms and mathematical letters.
        0xe0020..=0xe007e => char::from_u32(code - 0xe0000),
        0xff01..=0xff5e => char::from_u32(code - 0xfee0),
        0x1d400..=0x1d6a3 => char::from_u32(u32::from('a') + (code - 0x1d400) % 26),
        0x300..=0x36f => None,
        _ if is_hidden(c) => None,
        0x370..=0x4ff => {
            let mut pairs = LOOKALIKES.chars().zip(LETTERS.chars());
            Some(pairs.find(|pair| pair.0 == c).map_or(' ', |pair| pair.1))
        }
        _ => Some(' '),
    }
}
