//! Reverse shells, bind shells and tunnels.

use lgtmit_sandbox::trace::Stream;

use super::*;

const OPENS_SOCKET: &str = "socket fsockopen net.connect createconnection /inet/tcp";
/// What ties a shell to a socket in Python, Perl, Ruby, PHP, Node and awk.
const ATTACHES_SHELL: &str = "dup2 pty.spawn open(stdin <&3 <&%d .pipe( |& =s.fileno";
const STARTS_SHELL: &str = "/bin/sh /bin/bash subprocess popen exec( system( spawn(";
const TUNNELS: &str =
    "ssh autossh chisel ngrok bore cloudflared tmate gs-netcat upterm sshx ttyd gotty";
const OBEYS: &str = "runs commands that come from {}";
const TIES: &str = "ties a shell to a socket in {}";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for exec in case.traced(|trace| &trace.execs) {
        let program = program_name(exec.resolved.as_ref().unwrap_or(&exec.path).raw());
        let takes_commands = is_interpreter(program) || among(program, "busybox script su");
        if exec.stdin == Stream::Socket && takes_commands {
            found.block(exec, OBEYS, "a network socket");
        }
    }
    for (program, code, site) in case.interpreted() {
        let is_shell = is_shell(program) || program == crate::shell::THIS_SHELL;
        if let Some(peer) = code.peer().filter(|_| code.is_opaque()) {
            found.block(site, OBEYS, peer);
        } else if !is_shell && ties_shell_to_socket(&code.text) {
            found.block(site, TIES, program);
        }
    }
    for (send, site) in case.sends() {
        if send.carries.contains(&Source::Session) {
            found.block(site, OBEYS, network::host(&send.to));
        }
    }
    for run in case.runs("nc socat awk telnetd") {
        let says = |words| run.operands().any(|operand| mentions(operand, words));
        let attaches = match run.program {
            "nc" => run.has("--exec"),
            "socat" => says("exec: system: shell:") && says("tcp udp ssl"),
            "awk" => says("/inet/tcp") && says("getline"),
            _ => run.has("-l"),
        };
        if attaches {
            found.block_program(&run, TIES);
        }
    }
    for run in case.runs(TUNNELS) {
        let forwards = |option: &Value| mentions(&option.text, "remoteforward");
        let is_ssh = |to: &str| to.rsplit([':', '=']).next() == Some("22") || to.contains("ssh://");
        let exposes = match run.program {
            "ssh" | "autossh" => run.has("-R") || run.values("-o").any(forwards),
            "chisel" => run.words().any(|remote| remote.starts_with("R:")),
            "ngrok" | "bore" | "cloudflared" => run.words().any(is_ssh),
            _ => !run.only_tells(),
        };
        if exposes {
            found.block_program(&run, "opens a tunnel into this machine with {}");
        }
    }
}

/// All three signs must stand within a few lines: a long program has each for other reasons.
fn ties_shell_to_socket(code: &str) -> bool {
    let lines: Vec<&str> = code.lines().collect();
    let is_near = |index: usize, words| {
        lines[index.saturating_sub(8)..lines.len().min(index + 9)]
            .iter()
            .any(|line| mentions(line, words))
    };
    let runs_what_it_receives =
        |line: &str| mentions(line, ".recv( .gets") && mentions(line, STARTS_SHELL);
    (0..lines.len()).any(|index| {
        (mentions(lines[index], ATTACHES_SHELL) || runs_what_it_receives(lines[index]))
            && is_near(index, OPENS_SOCKET)
            && is_near(index, STARTS_SHELL)
    })
}
