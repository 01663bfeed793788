//! The timeline that `JETCL_TRACE` asks for, in the JSON array form of the Trace Event format.
//!
//! That form needs no closing bracket. Each event is appended in one write, so a crash loses nothing, and processes
//! that share a file share a timeline.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

use crate::settings::warn;
use crate::system::now;

static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    let path = std::env::var_os("JETCL_TRACE").filter(|path| !path.is_empty())?;
    let open = || {
        let mut file = File::options().create(true).append(true).open(&path)?;
        file.lock()?;
        if file.metadata()?.len() == 0 {
            file.write_all(b"[\n")?;
        }
        file.unlock().map(|()| file)
    };
    open().inspect_err(|error| warn(format_args!("cannot trace to {}: {error}", path.display()))).ok()
});

/// The time now, if there is a trace.
pub(crate) fn start() -> Option<u64> {
    FILE.is_some().then(now)
}

/// Records that this thread has been at something since `start`.
pub(crate) fn record<'a>(category: &str, name: impl FnOnce() -> &'a str, start: u64) {
    let Some(mut file) = FILE.as_ref() else { return };
    // SAFETY: `gettid` has no preconditions.
    let thread = unsafe { libc::gettid() };
    let event = serde_json::json!({
        "ph": "X", "cat": category, "name": name(), "pid": std::process::id(), "tid": thread,
        "ts": start as f64 / 1e3, "dur": (now() - start) as f64 / 1e3,
    });
    let _ = file.write_all(format!("{event},\n").as_bytes());
}
