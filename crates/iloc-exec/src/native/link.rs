//! Finding the functions and variables that a module takes from libraries.

use iloc::Module;
use iloc::runtime::{self, FORTRAN_LIBRARY};
use std::ffi::{CStr, CString, OsString, c_char, c_void};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

unsafe extern "C" {
    /// Made by `build.rs`.
    fn iloc_find_helper(name: *const c_char) -> *mut c_void;
}

/// What every program is linked with besides the C library. Loading them takes time, so they wait until needed.
const IMPLIED: [&str; 2] = ["libm.so.6", "libgcc_s.so.1"];
/// Names for `-l` that add nothing to those.
const PARTS_OF_LIBC: [&str; 6] = ["c", "m", "dl", "pthread", "rt", "util"];

/// A library function whose work the machine must do itself.
#[derive(Clone, Copy)]
pub enum Special {
    /// `None` if the second argument says whether to save the signal mask.
    SetJump {
        saves_mask: Option<bool>,
    },
    LongJump,
    ExitAtOnce,
    Refused(&'static str),
}

impl Special {
    pub fn called(name: &str) -> Option<Special> {
        Some(match name {
            "_setjmp" => Special::SetJump { saves_mask: Some(false) },
            "setjmp" => Special::SetJump { saves_mask: Some(true) },
            "sigsetjmp" | "__sigsetjmp" => Special::SetJump { saves_mask: None },
            "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => Special::LongJump,
            // `at_quick_exit` does not link, so `quick_exit` has no functions to call.
            "_exit" | "_Exit" | "quick_exit" => Special::ExitAtOnce,
            "pthread_create" | "thrd_create" | "clone" => Special::Refused("threads"),
            "getcontext" | "setcontext" | "swapcontext" => Special::Refused("user contexts"),
            _ => return None,
        })
    }
}

fn open(file: impl Into<OsString>) -> Result<(), String> {
    let file = CString::new(file.into().into_vec()).map_err(|error| error.to_string())?;
    // SAFETY: the program has the process, and `dlerror` gives a string after a failure.
    unsafe {
        match libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL).is_null() {
            true => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()),
            false => Ok(()),
        }
    }
}

fn find(name: &str) -> Option<i64> {
    let name = CString::new(match name {
        // The C library keeps this in its static part.
        "atexit" => return Some(libc::atexit as *const () as i64),
        // A child that shared the stack would wreck the interpreter's frames.
        "vfork" => "fork",
        "sigsetjmp" => "__sigsetjmp",
        name => name,
    })
    .ok()?;
    // SAFETY: both only read the name.
    let found = unsafe { [iloc_find_helper(name.as_ptr()), libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr())] };
    found.into_iter().map(|address| address as i64).find(|&address| address != 0)
}

/// The address of each of the module's externs.
pub fn resolve(module: &Module) -> Result<Vec<i64>, String> {
    for library in module.libraries.iter().filter(|library| !PARTS_OF_LIBC.contains(&library.as_str())) {
        if library == FORTRAN_LIBRARY || open(format!("lib{library}.so")).is_err() {
            let loaded = shared_copy(library).and_then(open);
            loaded.map_err(|cause| format!("cannot load the library `{library}`: {cause}"))?;
        }
    }
    let mut implied = IMPLIED.into_iter();
    let address = |name: &String| loop {
        if let Some(address) = find(name) {
            return Ok(address);
        }
        let Some(library) = implied.next() else {
            return Err(format!(
                "`{name}` is defined neither in the program nor in its libraries; \
                 compile all its sources together, and name libraries with -l"
            ));
        };
        open(library)?;
    };
    module.externs.iter().map(address).collect()
}

/// A shared object made of a library that `dlopen` cannot take, such as a static one. It is built once, and kept.
fn shared_copy(library: &str) -> Result<PathBuf, String> {
    // Asking flang where its archive lies takes longer than most runs, so the compiler stands for it in the name.
    let source = if library == FORTRAN_LIBRARY { runtime::flang()? } else { library_file(library)? };
    let mut hasher = DefaultHasher::new();
    (&source, source.metadata().ok().map(|file| (file.len(), file.modified().ok()))).hash(&mut hasher);
    let folder = cache_folder()?;
    let copy = folder.join(format!("{:016x}.so", hasher.finish()));
    if copy.is_file() {
        return Ok(copy);
    }
    let input = if library == FORTRAN_LIBRARY { runtime::fortran_archive()? } else { source };
    let in_folder = |error| format!("cannot write in {}: {error}", folder.display());
    std::fs::create_dir_all(&folder).map_err(in_folder)?;
    let draft = tempfile::NamedTempFile::new_in(&folder).map_err(in_folder)?.into_temp_path();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-o"]).arg(&draft).args(["-Wl,--no-as-needed,--whole-archive"]).arg(input);
    run(cc.args(["-Wl,--no-whole-archive", "-lm"]))?;
    draft.persist(&copy).map_err(|error| in_folder(error.error))?;
    Ok(copy)
}

/// The file that `cc -l` would take.
fn library_file(library: &str) -> Result<PathBuf, String> {
    let folders = std::env::var_os("LIBRARY_PATH").unwrap_or_default();
    for name in ["so", "a"].map(|extension| format!("lib{library}.{extension}")) {
        let usual = run(Command::new("cc").arg(format!("-print-file-name={name}")))?;
        let named = std::env::split_paths(&folders).filter(|_| !folders.is_empty()).map(|folder| folder.join(&name));
        // For a file that it does not find, cc gives the name back.
        let mut files = named.chain((usual.trim_end() != name).then(|| usual.trim_end().into()));
        if let Some(file) = files.find(|file| file.is_file()) {
            return file.canonicalize().map_err(|error| error.to_string());
        }
    }
    Err("it is not installed; if it is in a folder of its own, add that to LIBRARY_PATH".into())
}

fn run(command: &mut Command) -> Result<String, String> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| format!("cannot run cc: {error}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(format!("cc failed: {}", String::from_utf8_lossy(&output.stderr).trim_end())),
    }
}

fn cache_folder() -> Result<PathBuf, String> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Ok(folder.ok_or("there is no home folder for a cache: set XDG_CACHE_HOME")?.join("acme"))
}
