//! What every reviewer that is a model provides.

pub use lgtmit_http::variable;

use lgtmit_sandbox::Moment;

use super::fault::Fault;
use super::prompt::{Prompt, Syntax};
use super::{Usage, Verdict};

pub trait Model {
    fn about(&self) -> About;

    /// One fresh call, with no tools.
    fn ask(&self, prompt: &Prompt, deadline: Moment) -> Result<Answer, Fault>;

    /// The rest of a sentence that starts with the reviewer's name and says that it is ready.
    fn check(&self, deadline: Moment) -> Result<String, Fault>;
}

pub struct About {
    /// What this reviewer would act on if it stood in a prompt.
    pub syntax: Syntax,
    /// How to install, update or start it.
    pub install: &'static str,
    pub log_in: &'static str,
    /// The defaults and variables that decide which model answers.
    pub settings: Vec<Option<String>>,
}

pub struct Answer {
    pub verdict: Verdict,
    /// The model that answered, where the reviewer names it.
    pub model: Option<String>,
    pub usage: Usage,
}
