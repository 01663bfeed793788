//! What profilers read: the map of code that `JETCL_PERF_MAP` asks for, and the timeline that `JETCL_TRACE` does, in
//! the JSON array form of the Trace Event format.
//!
//! That form needs no closing bracket. Each event is appended in one write, so a crash loses nothing, and processes
//! that share a file share a timeline.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::LazyLock;
use std::time::Duration;

use crate::settings::{SETTINGS, warn};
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

/// Records that a variant of a kernel has just been compiled.
pub(crate) fn note_compiled(kernel: &str, code: Range<usize>, time: Duration) {
    record("compile", || kernel, now() - time.as_nanos() as u64);
    if SETTINGS.perf_map {
        // `perf` fixes the path. Anyone can write to that folder, so a link there is not followed.
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let line = format!("{:x} {:x} {}\n", code.start, code.len(), kernel.escape_debug());
        let file = File::options().create(true).append(true).custom_flags(libc::O_NOFOLLOW).open(&path);
        if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
            warn(format_args!("cannot write {path}: {error}"));
        }
    }
}
