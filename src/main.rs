fn main() -> std::process::ExitCode {
    mpas::cli::main()
}
