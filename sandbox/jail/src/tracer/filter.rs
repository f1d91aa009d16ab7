//! Turns the table of calls into a seccomp filter.

use std::collections::BTreeMap;
use std::io;
use std::sync::LazyLock;

use libc::{BPF_ABS, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

use super::calls::{self, Entry, Test};
use super::registers::AUDIT_ARCH;
use crate::wire::Plan;

/// The newest call that the table was written against (`mseal`). A later one may be a new way
/// to change a file unseen. The x32 numbers lie above it too.
pub const NEWEST_CALL: u64 = 462;

/// Makes the calls of interest stop for the tracer, in this process and all that it starts.
pub fn install() -> io::Result<()> {
    apply(&[prelude(), compile(calls::table())?].concat())
}

/// Makes the calls stop whose answer differs for root.
pub fn install_for_root() -> io::Result<()> {
    apply(&[prelude(), compile(calls::root_table())?].concat())
}

/// Makes the calls stop that are too frequent to stop for all, if this run or its script's words need them.
pub fn install_for_words(plan: &Plan, script: &[u8]) -> io::Result<()> {
    if has_any(script, "[ -O |! -O |test -O |[ -G | -user | -uid |st_uid") {
        apply(&[prelude(), compile(calls::owner_table())?].concat())?;
    }
    if hides_links(plan, script) {
        apply(&[prelude(), compile(calls::link_table())?].concat())?;
    }
    Ok(())
}

/// Whether the links of the layered folders are hidden from the user too, and not only from root.
/// Where the files are kept, `cp -a` would else leave such a link in place of a copy.
pub fn hides_links(plan: &Plan, script: &[u8]) -> bool {
    plan.keeps
        || has_any(
            script,
            "[ -L |! -L |test -L |[ -h |! -h |test -h |sudo|doas",
        )
}

fn has_any(script: &[u8], words: &str) -> bool {
    (words.split('|')).any(|word| memchr::memmem::find(script, word.as_bytes()).is_some())
}

/// A filter that makes every open by path stop, as the bytes that the kernel reads.
pub fn for_scrutiny() -> &'static [u8] {
    static STEPS: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let program = compile(calls::scrutiny_table()).expect("the table is valid");
        let bytes = |step: sock_filter| {
            [
                &step.code.to_ne_bytes()[..],
                &[step.jt, step.jf],
                &step.k.to_ne_bytes(),
            ]
            .concat()
        };
        prelude()
            .into_iter()
            .chain(program)
            .flat_map(bytes)
            .collect()
    });
    &STEPS
}

fn apply(program: &[sock_filter]) -> io::Result<()> {
    seccompiler::apply_filter(program).map_err(io::Error::other)
}

/// What seccompiler cannot say: it would kill a 32-bit call unrecorded, and let an x32 one pass.
fn prelude() -> BpfProgram {
    let step = |code: u32, k: u32, jt: u8, jf: u8| sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let load = |offset: u32| step(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
    let stop = || step(BPF_RET | BPF_K, libc::SECCOMP_RET_TRACE, 0, 0);
    let (number, architecture) = (0, 4);
    vec![
        load(architecture),
        step(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH, 1, 0),
        stop(),
        load(number),
        step(BPF_JMP | BPF_JGT | BPF_K, NEWEST_CALL as u32, 0, 1),
        stop(),
        // clone3 keeps its flags in memory, where a filter cannot see them. The C library tries
        // it for every thread and falls back on clone, so it is not worth a stop.
        step(BPF_JMP | BPF_JEQ | BPF_K, libc::SYS_clone3 as u32, 0, 1),
        step(
            BPF_RET | BPF_K,
            libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32,
            0,
            0,
        ),
    ]
}

fn compile(table: Vec<Entry>) -> io::Result<BpfProgram> {
    let build = || -> Result<BpfProgram, BackendError> {
        let mut rules = BTreeMap::new();
        for entry in table {
            let lists = entry.when.iter().flat_map(|tests| expand(tests));
            let rule = |tests: Vec<Test>| {
                SeccompRule::new(tests.into_iter().map(condition).collect::<Result<_, _>>()?)
            };
            rules.insert(entry.number, lists.map(rule).collect::<Result<_, _>>()?);
        }
        let architecture = std::env::consts::ARCH.try_into()?;
        SeccompFilter::new(
            rules,
            SeccompAction::Allow,
            SeccompAction::Trace(0),
            architecture,
        )?
        .try_into()
    };
    build().map_err(io::Error::other)
}

/// "Any of these bits" becomes one list of tests for each bit.
fn expand(tests: &[Test]) -> Vec<Vec<Test>> {
    match *tests {
        [Test::HasAny(index, bits)] => (0..32)
            .map(|bit| 1 << bit)
            .filter(|bit| bits & bit != 0)
            .map(|bit| vec![Test::Masked(index, bit, bit)])
            .collect(),
        _ => vec![tests.to_vec()],
    }
}

fn condition(test: Test) -> Result<SeccompCondition, BackendError> {
    // The kernel ignores the upper half of an `int`, so a test must too.
    let int = |index: u8, op: SeccompCmpOp, value: i32| {
        SeccompCondition::new(index, SeccompCmpArgLen::Dword, op, (value as u32).into())
    };
    match test {
        Test::Is(index, value) => int(index, SeccompCmpOp::Eq, value),
        Test::IsNot(index, value) => int(index, SeccompCmpOp::Ne, value),
        Test::Masked(index, mask, value) => {
            int(index, SeccompCmpOp::MaskedEq((mask as u32).into()), value)
        }
        Test::NotNull(index) => {
            SeccompCondition::new(index, SeccompCmpArgLen::Qword, SeccompCmpOp::Ne, 0)
        }
        Test::HasAny(..) => unreachable!("`HasAny` stands alone in its list, and is expanded"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_call_has_two_entries_and_none_is_too_new() {
        let mut numbers = std::collections::HashSet::new();
        for entry in calls::table() {
            assert!(
                numbers.insert(entry.number),
                "call {} is listed twice",
                entry.number
            );
            assert!(entry.number as u64 <= NEWEST_CALL);
        }
    }
}
