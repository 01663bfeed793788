//! The driver lives in another program's process, and keeps to that program's ways.

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, Grid, Session};

use crate::support::{ADD, MANY, eventually, in_child, kernel, memory_in_use, session};

fn run_on_workers(session: &Session) {
    let buffer = session.buffer(&vec![1; MANY]).unwrap();
    let event = session.launch(&kernel(session, ADD, &[buffer.arg(), Arg::value(&2)]), &Grid::linear(MANY)).unwrap();
    // Waiting would let this thread do the work itself.
    eventually(|| event.status().unwrap() == CL_COMPLETE);
    assert!(session.read::<i32>(&buffer).unwrap() == vec![3; MANY]);
}

#[test]
fn a_working_program_needs_no_variable_and_hears_nothing() {
    let ending = in_child(&[], || {
        let session = session();
        run_on_workers(&session);
        assert!(session.driver.device_info::<u8>(0x4000).is_err());
    });
    assert!(ending.status.success() && ending.stdout.is_empty() && ending.stderr.is_empty(), "{ending:?}");
}

#[test]
fn refusals_are_explained_on_request() {
    let ending = in_child(&[("JETCL_LOG", "1")], || assert!(session().empty_buffer(0).is_err()));
    assert!(ending.cleanly().stderr.starts_with("JetCL: clCreateBuffer gives -61: the size is 0"));
}

#[test]
fn a_bad_setting_is_reported_and_ignored() {
    let ending = in_child(&[("JETCL_BACKEND", "sse9")], || run_on_workers(&session()));
    assert!(ending.cleanly().stderr.contains("ignoring JETCL_BACKEND=\"sse9\""));
}

#[test]
fn exit_does_not_wait_for_a_kernel() {
    in_child(&[], || {
        let session = session();
        let flag = session.buffer(&[0]).unwrap();
        let endless =
            kernel(&session, "kernel void k(global int *flag) { while (!atomic_add(flag, 0)); }", &[flag.arg()]);
        let event = session.launch(&endless, &Grid::linear(MANY)).unwrap();
        eventually(|| event.status().unwrap() == CL_RUNNING);
    })
    .cleanly();
}

#[test]
fn a_forked_child_starts_afresh() {
    in_child(&[], || unsafe {
        let inherited = session();
        run_on_workers(&inherited);
        let child = libc::fork();
        if child == 0 {
            libc::alarm(120);
            let outcome = std::panic::catch_unwind(|| run_on_workers(&session()));
            libc::_exit(outcome.is_err().into());
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        assert_eq!(status, 0);
        run_on_workers(&inherited);
    })
    .cleanly();
}

#[test]
fn a_thread_with_a_small_stack_builds_and_launches() {
    let work = || {
        let session = session();
        let nested = format!("{}table[x[0]]{}", "(1 + ".repeat(200), ")".repeat(200));
        let source = format!(
            "kernel void k(global int *x) {{ int table[60000]; for (int i = 0; i < 60000; i++) table[i] = i; x[0] = {nested}; }}"
        );
        let buffer = session.buffer(&[59_999]).unwrap();
        session.launch(&kernel(&session, &source, &[buffer.arg()]), &Grid::linear(1)).unwrap().wait().unwrap();
        assert_eq!(session.read::<i32>(&buffer).unwrap(), [60_199]);
    };
    in_child(&[], || std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap()).cleanly();
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_hosts_floating_point_modes_neither_reach_kernels_nor_change() {
    /// Rounds upwards, and flushes denormal inputs and results to zero.
    const HOST_MODES: u32 = 0x1f80 | 0x4000 | 0x8040;
    in_child(&[], || {
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &HOST_MODES) };
        let session = session();
        let source = "kernel void k(global float4 *x) {
            x += get_global_id(0);
            *x = (float4)(x->x + x->y, x->z * x->x, 1.0f + 0x1p-30f, 0x1p-126f * 0.5f);
        }";
        let (one, tiny, denormal) = (0x3f80_0000u32, 0x3080_0000, 0x0040_0000);
        for items in [1, MANY / 4] {
            let buffer = session.buffer(&vec![[one, tiny, denormal, 0]; items]).unwrap();
            session.launch(&kernel(&session, source, &[buffer.arg()]), &Grid::linear(items)).unwrap().wait().unwrap();
            assert!(session.read::<[u32; 4]>(&buffer).unwrap() == vec![[one, denormal, one, denormal]; items]);
        }
        let mut modes = 0u32;
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &mut modes) };
        assert_eq!(modes & !0x3f, HOST_MODES);
    })
    .cleanly();
}

#[test]
fn running_out_of_memory_is_an_error_code() {
    in_child(&[], || {
        let session = session();
        run_on_workers(&session);
        let limit = (memory_in_use()[0] + (256 << 20)) as u64;
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) }, 0);
        assert_eq!(session.empty_buffer(400 << 20).err().unwrap().code(), Some(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        run_on_workers(&session);
    })
    .cleanly();
}

#[test]
fn idle_workers_sleep() {
    in_child(&[], || {
        run_on_workers(&session());
        let is_running = |task: &std::fs::DirEntry| {
            let status = std::fs::read_to_string(task.path().join("stat")).unwrap();
            status.contains("(jetcl-") && !status.contains(") S ")
        };
        eventually(|| !std::fs::read_dir("/proc/self/task").unwrap().flatten().any(|task| is_running(&task)));
    })
    .cleanly();
}

#[test]
fn the_device_keeps_to_the_affinity_mask() {
    in_child(&[], || unsafe {
        std::env::remove_var("JETCL_THREADS");
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut set);
        [0, libc::getpid()]
            .into_iter()
            .for_each(|thread| assert_eq!(libc::sched_setaffinity(thread, size_of_val(&set), &set), 0));
        let session = session();
        assert_eq!(session.driver.device_info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS).unwrap(), [1]);
        run_on_workers(&session);
    })
    .cleanly();
}

#[test]
fn perf_is_told_of_kernels_on_request() {
    in_child(&[("JETCL_PERF_MAP", "1")], || {
        run_on_workers(&session());
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let map = std::fs::read_to_string(&path).unwrap();
        std::fs::remove_file(path).unwrap();
        assert!(map.ends_with(" k\n"), "{map}");
    })
    .cleanly();
}
