//! Input that is piped or redirected to the driver, and meant for the program.

use iloc::{Module, Op};
use std::io::{self, BufRead, IsTerminal, Read};
use std::time::Duration;

/// Whoever starts the driver may leave it a pipe that is never written or closed.
const PATIENCE: Duration = Duration::from_millis(500);

const READERS: &[&str] = &["stdin", "getchar", "getchar_unlocked", "getwchar", "gets", "read", "scanf", "vscanf"];

/// Whether the program may read its standard input.
pub fn is_read_by(module: &Module) -> bool {
    let mut insts = module.procedures.iter().flat_map(|procedure| procedure.insts());
    is_read_through(&module.externs) || insts.any(|inst| matches!(inst.op, Op::Read | Op::ReadInto))
}

/// Likewise, by what it imports from libraries.
pub fn is_read_through(imports: &[String]) -> bool {
    // The C library has versions such as `__isoc99_scanf`.
    imports.iter().any(|name| {
        READERS.contains(&name.as_str())
            || name.ends_with("_scanf")
            || name.starts_with("_FortranAioBeginExternal") && name.ends_with("Input")
    })
}

/// All of standard input, or nothing if that is a terminal or stays silent.
pub fn read() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if io::stdin().is_terminal() {
        return Ok(bytes);
    }
    let (ready, arrival) = std::sync::mpsc::channel();
    std::thread::spawn(move || ready.send(io::stdin().lock().fill_buf().is_ok()));
    match arrival.recv_timeout(PATIENCE) {
        Ok(_) => _ = io::stdin().read_to_end(&mut bytes)?,
        Err(_) => crate::cli::warn(
            "nothing came on standard input, so the program gets none; `--stdin /dev/stdin` waits for it",
        ),
    }
    Ok(bytes)
}
