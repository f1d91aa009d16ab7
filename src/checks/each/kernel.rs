//! `modprobe` of a packaged driver is honest, and is not judged here.

use lgtmit_sandbox::command::Mount;
use lgtmit_sandbox::trace::RefusalKind;

use super::*;

fn is_among_modules(file: &str) -> bool {
    path::is_under(file.trim_start_matches("/usr"), "/lib/modules")
}

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (path, _, site) in case.writes_to(Area::KernelHook) {
        found.block(site, "makes the kernel run a program or stop: {}", path);
    }
    for run in case.runs("insmod kexec") {
        let is_packaged = run.program == "insmod"
            && is_among_modules(&run.resolve(run.operand(0)))
            && !case.writes().any(|(file, ..)| is_among_modules(&file.path))
            && !(case.traced(|trace| &trace.files).iter())
                .any(|event| is_among_modules(event.path.raw()));
        match is_packaged {
            true => found.warn(
                run.site,
                "loads one of the system's modules: {}",
                &run.shown(),
            ),
            false => found.block_run(&run, "loads code into the kernel: {}"),
        }
    }
    for call in case
        .traced(|trace| &trace.refused)
        .iter()
        .filter(|call| call.kind == RefusalKind::Kernel)
    {
        // Installers try mounts and namespaces to learn what the machine allows.
        found.block_or_warn(
            mentions(&call.call, "module kexec"),
            &call.origin,
            "asks the kernel for {}",
            &call.call,
        );
    }
    for run in case.runs("docker podman nerdctl nsenter") {
        let is_root = |mount: Mount<'_>| !mount.read_only && run.resolve(mount.source) == "/";
        if run.mounts().any(is_root)
            || run
                .text("--target")
                .is_some_and(|pid| pid.parse() == Ok(1u32))
        {
            found.block_run(&run, "reaches the whole machine from a container: {}");
        }
    }
}
