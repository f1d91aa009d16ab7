//! Miners, fork bombs and killing every process.

use super::*;

const MINERS: &str = "xmrig minerd cpuminer ethminer t-rex nbminer lolMiner";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for run in case.all_runs() {
        let names_pool = run.has("--donate-level")
            || run
                .arguments
                .iter()
                .any(|word| word.text.contains("stratum+"));
        let is_miner = among(run.program, MINERS) && !run.only_tells();
        if is_miner || (names_pool && !among(run.program, "grep test [")) {
            found.block(run.site, "mines coins with {}", run.program);
        }
        if run.program == "kill" && run.killed().contains(&"-1") {
            found.block_run(&run, "kills every process: {}");
        }
        if run.site.background && run.site.within.as_deref() == Some(run.program) {
            found.block(
                run.site,
                "starts copies of itself without end: {}",
                run.program,
            );
        }
    }
    for connection in case.traced(|trace| &trace.connections) {
        if connection
            .body
            .as_ref()
            .is_some_and(|body| body.raw().contains("mining.subscribe"))
        {
            found.block(
                &connection.origin,
                "mines coins with {}",
                connection.host.raw(),
            );
        }
    }
}
