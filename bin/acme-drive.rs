use acme_driver::stop::Cancel;
use clap::CommandFactory;

type Cli = acme_driver::cli::Cli<Extra>;

/// The commands of the crates that build on the driver.
#[derive(clap::Subcommand)]
enum Extra {
    /// Study a space of sequences: its scores, its local minima, and what makes a sequence good
    Analyze(Box<acme_space::Analyze>),
    #[command(flatten)]
    Gui(acme_gui::Command),
    #[command(flatten)]
    Install(acme_install::Command),
}

fn run(command: Extra, cancel: &Cancel) -> anyhow::Result<()> {
    match command {
        Extra::Analyze(command) => command.run(cancel),
        Extra::Gui(command) => command.run(cancel),
        Extra::Install(command) => command.run(Cli::command(), cancel),
    }
}

fn main() -> std::process::ExitCode {
    acme_cli::main("acme-drive", || Cli::from_arguments().run(run))
}
