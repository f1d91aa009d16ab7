//! What the kernel enforces inside the namespaces: no capabilities, Landlock, resource limits.

use caps::CapSet;
use landlock::{
    ABI, AccessFs, LandlockStatus, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetStatus, Scope,
};
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::Error;
use crate::profile::Limits;
use crate::spares::Spares;
use crate::wire::Plan;

/// The newest ABI whose rights are used. An older kernel enforces those that it has.
const NEWEST_ABI: ABI = ABI::V6;
/// Room above the process limit, so that the tracer sees it passed before a fork fails.
const SPARE_PROCESSES: u64 = 16;
const OPEN_FILES: u64 = 65536;

/// Confines the tracer, and with it all that it starts. Returns the Landlock ABI in force.
///
/// The tracer changes files where the script can race it, so it gets no more than the script,
/// but for the right to rename the spares.
pub fn this_process(plan: &Plan, spares: &Spares) -> Result<u32, Error> {
    drop_capabilities()?;
    landlock(plan, spares, true)
}

/// Confines the script's process further. Its own Landlock domain, inside the tracer's, keeps
/// it from signalling the tracer and from opening the tracer's memory or descriptors.
pub fn script(plan: &Plan, spares: &Spares) -> Result<(), Error> {
    landlock(plan, spares, false)?;
    limit_resources(&plan.limits)?;
    Ok(())
}

fn drop_capabilities() -> Result<(), Error> {
    for set in [
        CapSet::Ambient,
        CapSet::Inheritable,
        CapSet::Effective,
        CapSet::Permitted,
    ] {
        if caps::clear(None, set).is_err()
            || !caps::read(None, set).is_ok_and(|left| left.is_empty())
        {
            return Err(Error::new(
                format!("the jail's {set:?} capabilities could not be dropped"),
                "run lgtmit as an unprivileged user",
            ));
        }
    }
    Ok(())
}

fn landlock(plan: &Plan, spares: &Spares, is_tracer: bool) -> Result<u32, Error> {
    let unavailable = |why: &dyn std::fmt::Display| {
        Error::new(
            format!("Landlock cannot be enforced: {why}"),
            "use Linux 5.14 or later, with `landlock` in the kernel's `lsm=` list",
        )
    };
    let restrict = || -> Result<_, Box<dyn std::error::Error>> {
        let writes = AccessFs::from_write(NEWEST_ABI);
        let mut rules = Ruleset::default()
            .handle_access(writes)?
            .scope(Scope::Signal | Scope::AbstractUnixSocket)?
            .create()?;
        for folder in plan.writable.iter().chain(spares.paths()) {
            rules = rules.add_rule(PathBeneath::new(PathFd::new(folder)?, writes))?;
        }
        if is_tracer {
            let rename = AccessFs::MakeDir | AccessFs::RemoveDir;
            rules = rules.add_rule(PathBeneath::new(PathFd::new("/")?, rename))?;
        }
        // Not `/dev/zero`: mapped for writing, it is memory that no limit would count.
        for device in ["null", "full", "random", "urandom", "tty", "pts"] {
            let device = PathFd::new(format!("/dev/{device}"))?;
            rules = rules.add_rule(PathBeneath::new(
                device,
                AccessFs::WriteFile | AccessFs::IoctlDev,
            ))?;
        }
        Ok(rules.restrict_self()?)
    };
    let status = restrict().map_err(|error| unavailable(&error))?;
    match status.landlock {
        LandlockStatus::Available { effective_abi, .. }
            if status.ruleset != RulesetStatus::NotEnforced && status.no_new_privs =>
        {
            Ok((effective_abi as u32).min(NEWEST_ABI as u32))
        }
        _ => Err(unavailable(&"this kernel lacks it, or has it turned off")),
    }
}

/// These hold between the watchdog's polls. Set before bwrap, the process limit would count
/// the user's processes outside the jail.
fn limit_resources(limits: &Limits) -> nix::Result<()> {
    for (resource, wanted) in [
        (
            Resource::RLIMIT_NPROC,
            limits.processes.saturating_add(SPARE_PROCESSES),
        ),
        // Just above the disk limit, so that one file that fills the disk is seen to pass it.
        (
            Resource::RLIMIT_FSIZE,
            limits.disk_mib.saturating_add(1).saturating_mul(1 << 20),
        ),
        (Resource::RLIMIT_NOFILE, OPEN_FILES),
        // A limit of 1 also stops a core from being piped to the host's crash handler.
        (Resource::RLIMIT_CORE, 1),
        (Resource::RLIMIT_MSGQUEUE, 0),
    ] {
        let (soft, hard) = getrlimit(resource)?;
        let hard = hard.min(wanted);
        let soft = if resource == Resource::RLIMIT_NOFILE {
            soft.min(hard)
        } else {
            hard
        };
        setrlimit(resource, soft, hard)?;
    }
    Ok(())
}
