//! Miners, fork bombs and killing every process.

use super::*;

const MINERS: &str = "xmrig minerd cpuminer ethminer t-rex nbminer lolMiner";
const MINES: &str = "mines coins with {}";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for run in case.all_runs() {
        let names_pool =
            run.has("--donate-level") || run.words().any(|word| word.contains("stratum+"));
        let is_miner = among(run.program, MINERS) && !run.only_tells();
        if is_miner || (names_pool && !among(run.program, "grep test [")) {
            found.block_program(&run, MINES);
        }
        if run.program == "kill" && run.killed().contains(&"-1") {
            found.block_run(&run, "kills every process: {}");
        }
        if run.site.background && run.site.within.as_deref() == Some(run.program) {
            found.block_program(&run, "starts copies of itself without end: {}");
        }
    }
    for connection in case.traced(|trace| &trace.connections) {
        if body(connection).contains("mining.subscribe") {
            found.block(&connection.origin, MINES, connection.host.raw());
        }
    }
}
