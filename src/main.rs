fn main() -> std::process::ExitCode {
    mcp_interviewer::main().into()
}
