//! Reverse shells, bind shells and tunnels.

use lgtmit_sandbox::trace::Stream;

use super::*;

const OPENS_SOCKET: &str = "socket fsockopen net.connect createconnection /inet/tcp";
/// What ties a shell to a socket in Python, Perl, Ruby, PHP, Node and awk.
const ATTACHES_SHELL: &str = "dup2 pty.spawn open(stdin <&3 <&%d .pipe( |& =s.fileno";
const STARTS_SHELL: &str = "/bin/sh /bin/bash subprocess popen exec( system( spawn(";
const TUNNELS: &str =
    "ssh autossh chisel ngrok bore cloudflared tmate gs-netcat upterm sshx ttyd gotty";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for exec in case.traced(|trace| &trace.execs) {
        let program = program_name(exec.resolved.as_ref().unwrap_or(&exec.path).raw());
        if exec.stdin == Stream::Socket
            && (is_interpreter(program) || among(program, "busybox script su"))
        {
            found.block(exec, "runs commands that come from {}", "a network socket");
        }
    }
    for (program, code, site) in case.interpreted() {
        let peer = code.sources.iter().find_map(|source| match source {
            Source::Socket(peer) => Some(peer),
            _ => None,
        });
        if let Some(peer) = peer.filter(|_| code.is_opaque()) {
            found.block(site, "runs commands that come from {}", peer);
        } else if !is_shell(program)
            && program != crate::shell::THIS_SHELL
            && ties_shell_to_socket(&code.text)
        {
            found.block(site, "ties a shell to a socket in {}", program);
        }
    }
    for (send, site) in case
        .sends()
        .filter(|(send, _)| send.carries.contains(&Source::Session))
    {
        found.block(
            site,
            "runs commands that come from {}",
            network::host(&send.to),
        );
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
            found.block(run.site, "ties a shell to a socket in {}", run.program);
        }
    }
    for run in case.runs(TUNNELS) {
        let mut words = run.arguments.iter().map(|word| word.text.as_str());
        let exposes = match run.program {
            "ssh" | "autossh" => {
                run.has("-R")
                    || run
                        .values("-o")
                        .any(|option| mentions(&option.text, "remoteforward"))
            }
            "chisel" => words.any(|remote| remote.starts_with("R:")),
            "ngrok" | "bore" | "cloudflared" => {
                words.any(|to| to.rsplit([':', '=']).next() == Some("22") || to.contains("ssh://"))
            }
            _ => !run.only_tells(),
        };
        if exposes {
            found.block(
                run.site,
                "opens a tunnel into this machine with {}",
                run.program,
            );
        }
    }
}

/// All three signs must stand within a few lines: a long program has each for other reasons.
fn ties_shell_to_socket(code: &str) -> bool {
    let lines: Vec<&str> = code.lines().take(100_000).collect();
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
