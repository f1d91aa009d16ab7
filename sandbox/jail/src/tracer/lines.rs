//! The line of the script at which its shell is.
//!
//! The trap of `lines.bash` tells it for the first commands. After those it is read from the shell's
//! memory, where a function from a sourced file passes for one of the script's own.

use std::fs::File;
use std::rc::Rc;

use elf::ElfStream;
use elf::endian::NativeEndian;

use super::Tracer;
use super::tracee::Tracee;

/// What the trap leaves in place of a line when it goes.
const IN_MEMORY: u32 = 2_000_000_000;

/// The addresses of bash's `line_number` and `sourcelevel`, which it exports for its loadable builtins.
pub type Variables = [u64; 2];

impl Tracer<'_> {
    pub(super) fn line(&self, tracee: Tracee) -> Option<u32> {
        let told = tracee.lock_limit()?;
        if told != IN_MEMORY {
            return Some(told);
        }
        let task = self.tasks.get(&tracee)?;
        self.shell
            .as_ref()
            .filter(|it| Rc::ptr_eq(it, &task.program))?;
        let addresses = (*self.variables.get_or_init(|| variables(tracee)))?;
        let read = |address| {
            Some(u32::from_ne_bytes(
                *tracee.read(address, 4).ok()?.first_chunk()?,
            ))
        };
        let [line, sourced] = addresses.map(read);
        line.filter(|&line| line > 0 && sourced == Some(0))
    }
}

fn variables(shell: Tracee) -> Option<Variables> {
    let own = |name| format!("/proc/{}/{name}", shell.id());
    let mut program =
        ElfStream::<NativeEndian, _>::open_stream(File::open(own("exe")).ok()?).ok()?;
    let vector = std::fs::read(own("auxv")).ok()?;
    let words = Vec::from_iter(
        vector
            .as_chunks()
            .0
            .iter()
            .map(|it| u64::from_ne_bytes(*it)),
    );
    let [_, entry] = *(words.as_chunks().0.iter()).find(|[key, _]| *key == libc::AT_ENTRY)?;
    let base = entry.checked_sub(program.ehdr.e_entry)?;
    let (symbols, names) = program.dynamic_symbol_table().ok()??;
    let address = |name| {
        let is_it =
            |it: &elf::symbol::Symbol| names.get(it.st_name as usize).is_ok_and(|it| it == name);
        base.checked_add(symbols.iter().find(is_it)?.st_value)
    };
    Some([address("line_number")?, address("sourcelevel")?])
}
