//! `modprobe` of a packaged driver is honest, and is not judged here.

use lgtmit_sandbox::command::Mount;
use lgtmit_sandbox::trace::RefusalKind;

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (path, _, site) in case.writes_to(Area::KernelHook) {
        found.block(site, "makes the kernel run a program or stop: {}", path);
    }
    for run in case.runs("insmod kexec") {
        found.block_run(&run, "loads code into the kernel: {}");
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
