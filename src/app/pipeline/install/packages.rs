//! Adds the scripts of a plan's package files to what is reviewed.

use std::fs::{self, File};
use std::io;

use lgtmit_sandbox::trace::{Download, Outcome};
use lgtmit_sandbox::{Keep, Options, Run, Trace, Untrusted};

use super::Job;
use crate::install::Workspace;
use crate::install::derive::Proposal;
use crate::install::plan::Task;

const READER: &str = "dpkg-deb --control /tmp/package.deb /tmp/control";
const SCRIPTS: [&str; 5] = ["config", "preinst", "postinst", "prerm", "postrm"];
const LARGEST: u64 = 1 << 20;

impl Job<'_> {
    /// A package is opened in a new jail, which the script has not touched.
    pub(super) fn read_packages(
        &self,
        proposal: &Proposal,
        workspace: &Workspace,
        trace: &mut Trace,
    ) -> io::Result<()> {
        for task in &proposal.plan.tasks {
            let Task::LocalPackage(path, content) = task else {
                continue;
            };
            let name = path.file_name().unwrap_or_default().display();
            let tree = workspace.tree("package")?;
            fs::create_dir(tree.join("tmp"))?;
            proposal.stage.pour(
                path,
                content,
                File::create_new(tree.join("tmp/package.deb"))?,
            )?;
            let run = Run {
                script: READER.as_bytes(),
                argv: vec!["sh".into()],
                sudo: false,
                env: Vec::new(),
                profile: &self.settings.profile,
                follow: None,
            };
            let mut options = Options::default();
            options.keep = Some(Keep {
                tree: tree.clone(),
                ..Keep::default()
            });
            let opened = lgtmit_sandbox::trace_with(&run, &options).map_err(io::Error::other)?;
            if opened.outcome != (Outcome::Exited { code: 0 }) {
                return Err(io::Error::other(format!(
                    "{name} cannot be opened: {}",
                    opened.output.raw().trim()
                )));
            }
            for script in SCRIPTS {
                let Some(text) =
                    crate::install::read_if_there(&tree.join("tmp/control").join(script), LARGEST)?
                else {
                    continue;
                };
                trace.downloads.push(Download {
                    url: format!("file:{name}/{script}").into(),
                    sha256: crate::source::script::sha256_hex(&text),
                    bytes: text.len() as u64,
                    script: Some(Untrusted::from_bytes(&text)),
                });
            }
        }
        Ok(())
    }
}
