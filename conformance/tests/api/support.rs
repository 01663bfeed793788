//! What the tests share.

use std::process::{Command, ExitStatus};

use jetcl_conformance::{Arg, Driver, Kernel, Session};

/// Adds `step` to an element for each work-item.
pub const ADD: &str = "kernel void k(global int *x, int step) { x[get_global_id(0)] += step; }";
/// Enough work-items that workers share a launch.
pub const MANY: usize = 1 << 20;

/// Calls an extension's function, as the type that `opencl-sys` gives it.
macro_rules! extension {
    ($session:expr, $name:ident: $type:ident($($argument:expr),*)) => {{
        let name = std::ffi::CString::new(stringify!($name)).unwrap();
        std::mem::transmute::<*mut std::ffi::c_void, $type>($session.driver.extension_function(&name)).unwrap()($($argument),*)
    }};
}
pub(crate) use extension;

pub fn session() -> Session {
    Session::new(Driver::built()).unwrap()
}

/// Builds the kernel `k` and sets its arguments.
pub fn kernel(session: &Session, source: &str, args: &[Arg<'_>]) -> Kernel {
    let kernel = session.build(source, "-cl-std=CL3.0").unwrap_or_else(|error| panic!("{error}")).kernel("k").unwrap();
    kernel.set_args(args).unwrap();
    kernel
}

#[derive(Debug)]
pub struct Ending {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Ending {
    #[track_caller]
    pub fn cleanly(self) -> Ending {
        assert!(self.status.success(), "{}\n{}", self.status, self.stderr);
        self
    }
}

/// Runs the current test again in a process that has only these variables and any number of threads, where this call runs `body` and exits.
#[expect(clippy::exit, reason = "the rest of the test is for the parent")]
pub fn in_child(variables: &[(&str, &str)], body: impl FnOnce()) -> Ending {
    const MARK: &str = "--- the child's output ---\n";
    if std::env::var_os("IS_CHILD").is_some() {
        print!("{MARK}");
        // A hang ends the child, not the whole run.
        unsafe { libc::alarm(240) };
        body();
        std::process::exit(0);
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        .env_clear()
        .envs(std::env::vars_os().filter(|(name, _)| name == "JETCL_THREADS"))
        .envs(variables.iter().copied())
        .env("IS_CHILD", "1")
        .env("JETCL_LIBRARY", jetcl_conformance::built_library())
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ending { status: output.status, stdout: stdout.split_once(MARK).expect("the child ran").1.to_owned(), stderr }
}

/// The size of the process's address space, and how much of it is resident.
pub fn memory_in_use() -> [usize; 2] {
    let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
    let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    [0, 1].map(|field| pages.split(' ').nth(field).unwrap().parse::<usize>().unwrap() * page_bytes)
}

/// Waits for something that happens on another thread.
#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    for _ in 0..60_000 {
        if holds() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    panic!("it never happened");
}
