#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    lgtmit_sandbox::enter_if_jailed();
    lgtmit::main()
}
