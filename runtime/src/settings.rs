//! The `JETCL_*` environment variables, read once.

use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use jetcl_jit::Backend;

pub struct Settings {
    /// `JETCL_BACKEND`: the back end for every launch.
    pub backend: Option<Backend>,
    /// `JETCL_CHECK`: check every access and barrier.
    pub checked: bool,
    /// `JETCL_LOG`: say why each refused call was refused.
    pub log: bool,
    /// `JETCL_CATCH_FAULTS`: hook the signals that a faulty kernel raises.
    pub catch_faults: bool,
    /// `JETCL_PERF_MAP`: tell `perf` where the code of each kernel is.
    pub perf_map: bool,
    /// `JETCL_THREADS`: how many threads the device has.
    pub threads: Option<NonZeroUsize>,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    backend: read("JETCL_BACKEND", "a back end that this CPU runs, out of cranelift, avx2 and avx512", usable_backend),
    checked: switch("JETCL_CHECK").unwrap_or(false),
    log: switch("JETCL_LOG").unwrap_or(false),
    catch_faults: switch("JETCL_CATCH_FAULTS").unwrap_or(true),
    perf_map: switch("JETCL_PERF_MAP").unwrap_or(false),
    threads: read("JETCL_THREADS", "a number from 1 to 4096", |text| {
        text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= 4096)
    }),
});

/// The back end with a name, if this CPU runs it.
pub fn usable_backend(name: &str) -> Option<Backend> {
    Backend::ALL.into_iter().find(|backend| backend.name() == name && backend.is_supported())
}

/// Writes a line to stderr, which may be closed.
pub fn warn(message: impl std::fmt::Display) {
    let _ = std::io::stderr().write_all(format!("JetCL: {message}\n").as_bytes());
}

fn switch(name: &str) -> Option<bool> {
    read(name, "0 or 1", |text| ["0", "1"].contains(&text).then(|| text == "1"))
}

fn read<T>(name: &str, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let text = std::env::var_os(name).filter(|text| !text.is_empty())?;
    let value = text.to_str().and_then(parse);
    if value.is_none() {
        warn(format_args!("ignoring {name}={text:?}: expected {expected}"));
    }
    value
}
