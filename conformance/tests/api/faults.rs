//! A faulty kernel fails its own command and harms nothing else. Other faults still reach the application.

use std::os::unix::process::ExitStatusExt;

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, BACKENDS, Driver, Grid, Session};

use crate::support::{ADD, MANY, in_child, kernel, session};

const STORE_AT: &str = "kernel void k(global int *x, long at) {\n    x[at + get_global_id(0)] = 1;\n}";

fn run_a_kernel(session: &Session) {
    let buffer = session.buffer(&[1; 64]).unwrap();
    session.launch(&kernel(session, ADD, &[buffer.arg(), Arg::value(&2)]), &Grid::linear(64)).unwrap().wait().unwrap();
    assert_eq!(session.read::<i32>(&buffer).unwrap(), [3; 64]);
}

fn fault_on_the_host() {
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        let page = libc::mmap(std::ptr::null_mut(), 1, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        page.cast::<u8>().write_volatile(1);
    }
}

#[test]
fn wild_and_null_addresses_fail_only_their_command() {
    let ending = in_child(&[], || {
        for session in BACKENDS.iter().filter_map(|backend| Session::on_backend(Driver::built(), backend).unwrap()) {
            let buffer = session.buffer(&[0; 64]).unwrap();
            for (pointer, at, items) in [(buffer.arg(), 1i64 << 58, 1), (Arg::Null, 0, 40), (Arg::Null, 0, MANY)] {
                let faulty = kernel(&session, STORE_AT, &[pointer, Arg::value(&at)]);
                let event = session.launch(&faulty, &Grid::linear(items)).unwrap();
                assert!(event.wait().is_err() && event.status().unwrap() < 0);
                let reports = session.take_reports();
                assert!(
                    matches!(&reports[..], [report] if report.contains("kernel 'k'") && report.contains(":2 ")),
                    "{reports:?}"
                );
                run_a_kernel(&session);
            }
        }
    });
    assert!(ending.cleanly().stderr.contains("JetCL: kernel 'k' faulted"));
}

#[test]
fn a_fault_fails_commands_that_wait_for_it_but_not_those_behind_it() {
    in_child(&[], || {
        let session = session();
        let (buffer, gate) = (session.buffer(&[0]).unwrap(), session.user_event().unwrap());
        let faulty = kernel(&session, STORE_AT, &[Arg::Null, Arg::value(&0i64)]);
        let add = kernel(&session, ADD, &[buffer.arg(), Arg::value(&1)]);
        let fault = session.launch_on(&session.queue, &faulty, &Grid::linear(1), &[&gate]).unwrap();
        let dependent = session.launch_on(&session.queue, &add, &Grid::linear(1), &[&fault]).unwrap();
        let follower = session.launch(&add, &Grid::linear(1)).unwrap();
        gate.set_status(CL_COMPLETE).unwrap();
        follower.wait().unwrap();
        assert_eq!(dependent.status().unwrap(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_eq!(session.read::<i32>(&buffer).unwrap(), [1]);
    })
    .cleanly();
}

#[test]
fn a_small_overrun_harms_nothing() {
    let ending = in_child(&[], || {
        let session = session();
        let buffers: Vec<_> = (0..20).map(|_| session.buffer(&[7; 100]).unwrap()).collect();
        for at in [100i64, -64] {
            let overrun = kernel(&session, STORE_AT, &[buffers[10].arg(), Arg::value(&at)]);
            session.launch(&overrun, &Grid::linear(64)).unwrap().wait().unwrap();
        }
        buffers.iter().for_each(|buffer| assert_eq!(session.read::<i32>(buffer).unwrap(), [7; 100]));
    });
    assert_eq!(ending.cleanly().stderr, "");
}

#[test]
fn a_long_overrun_of_a_large_buffer_meets_its_guard() {
    in_child(&[], || {
        let session = session();
        let [before, buffer, after] = [(); 3].map(|()| session.buffer(&vec![7; MANY]).unwrap());
        let source = "kernel void k(global int *x, long end) { for (long i = 0; i < end; i++) x[i] = 1; }";
        let overrun = kernel(&session, source, &[buffer.arg(), Arg::value(&(8 * MANY))]);
        assert!(session.launch(&overrun, &Grid::linear(1)).unwrap().wait().is_err());
        assert!([before, after].iter().all(|other| session.read::<i32>(other).unwrap() == vec![7; MANY]));
    })
    .cleanly();
}

/// A kernel that calls down through `depth` functions, each of which keeps an array of `words` across its call.
fn deep_calls(depth: usize, words: usize) -> String {
    let level = |level: usize| {
        let below = level - 1;
        format!(
            "__attribute__((noinline)) int f{level}(long at) {{
                volatile int own[{words}];
                own[at] = 1;
                return f{below}(at) + own[at];
            }}\n"
        )
    };
    let levels: String = (1..=depth).map(level).collect();
    format!("int f0(long at) {{ return 0; }}\n{levels}kernel void k(global int *x, long at) {{ *x = f{depth}(at); }}")
}

#[test]
fn calls_that_would_overflow_a_threads_stack_get_a_larger_one() {
    in_child(&[], || {
        for session in BACKENDS.iter().filter_map(|backend| Session::on_backend(Driver::built(), backend).unwrap()) {
            let buffer = session.buffer(&[0]).unwrap();
            for (depth, words) in [(1500, 4), (100, 1 << 18)] {
                let deep = kernel(&session, &deep_calls(depth, words), &[buffer.arg(), Arg::value(&3i64)]);
                session.launch(&deep, &Grid::linear(1)).unwrap().wait().unwrap();
                assert_eq!(session.read::<i32>(&buffer).unwrap(), [depth as i32]);
            }
        }
    })
    .cleanly();
}

#[test]
fn running_off_the_stack_fails_only_its_command() {
    let source = "kernel void k(global int *x, long step) {
        volatile int own[100];
        for (long at = 0; at != 1L << 40; at += step) own[at] = -1;
        *x = own[*x];
    }";
    in_child(&[], || {
        for session in BACKENDS.iter().filter_map(|backend| Session::on_backend(Driver::built(), backend).unwrap()) {
            let buffer = session.buffer(&[0]).unwrap();
            for (step, items) in [(1i64, 1), (-1, 1), (1, MANY), (-1, MANY)] {
                let runaway = kernel(&session, source, &[buffer.arg(), Arg::value(&step)]);
                assert!(session.launch(&runaway, &Grid::linear(items)).unwrap().wait().is_err());
                let reports = session.take_reports();
                assert!(matches!(&reports[..], [it] if it.contains("kernel 'k'") && it.contains(":3 ")), "{reports:?}");
                run_a_kernel(&session);
            }
        }
    })
    .cleanly();
}

#[test]
fn more_private_memory_than_there_is_fails_only_its_command() {
    in_child(&[], || {
        let session = session();
        let buffer = session.buffer(&[0]).unwrap();
        // Together, these are larger than the address space.
        let greedy = kernel(&session, &deep_calls(600, 1 << 37), &[buffer.arg(), Arg::value(&3i64)]);
        assert!(session.launch(&greedy, &Grid::linear(1)).and_then(|event| event.wait()).is_err());
        run_a_kernel(&session);
    })
    .cleanly();
}

#[test]
fn the_hosts_fault_reaches_the_previous_handler() {
    extern "C" fn leave(_signal: i32) {
        unsafe { libc::_exit(42) }
    }
    let ending = in_child(&[], || {
        unsafe { libc::signal(libc::SIGSEGV, leave as *const () as usize) };
        run_a_kernel(&session());
        fault_on_the_host();
    });
    assert_eq!(ending.status.code(), Some(42));
}

#[test]
fn the_hosts_fault_is_still_fatal_without_a_handler() {
    let ending = in_child(&[], || {
        unsafe { libc::signal(libc::SIGSEGV, libc::SIG_DFL) };
        run_a_kernel(&session());
        fault_on_the_host();
    });
    assert_eq!(ending.status.signal(), Some(libc::SIGSEGV));
}

/// The signals whose handlers change when a kernel runs, leaving out those that the C library keeps for itself.
fn hooked_signals() -> Vec<i32> {
    let handlers = || -> Vec<usize> {
        let handler = |signal| unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction
        };
        (0..32).map(handler).collect()
    };
    let before = handlers();
    run_a_kernel(&session());
    (0..)
        .zip(before.into_iter().zip(handlers()))
        .filter(|(_, (old, new))| old != new)
        .map(|(signal, _)| signal)
        .collect()
}

#[test]
fn only_two_signals_are_hooked() {
    in_child(&[], || assert_eq!(hooked_signals(), [libc::SIGBUS, libc::SIGSEGV])).cleanly();
}

#[test]
fn a_setting_turns_the_hook_off() {
    in_child(&[("JETCL_CATCH_FAULTS", "0")], || assert_eq!(hooked_signals(), [])).cleanly();
}

#[test]
fn printed_data_stays_text() {
    let ending = in_child(&[], || {
        let session = session();
        let source =
            r#"kernel void k() { printf("%s %c|%5.1f|%v2hhd|%#x|100%%\n", "%n%s", '%', 2.25f, (char2)(-1, 2), 255); }"#;
        session.launch(&kernel(&session, source, &[]), &Grid::linear(1)).unwrap().wait().unwrap();
    });
    assert_eq!(ending.cleanly().stdout, "%n%s %|  2.2|-1,2|0xff|100%\n");
}

#[test]
fn printing_more_than_the_buffers_size_loses_nothing() {
    let ending = in_child(&[], || {
        let session = session();
        let printer = kernel(&session, r#"kernel void k() { printf("%99d\n", (int)get_global_id(0)); }"#, &[]);
        session.launch(&printer, &Grid::linear(50_000)).unwrap().wait().unwrap();
    });
    let mut numbers: Vec<i32> = ending.cleanly().stdout.lines().map(|line| line.trim().parse().unwrap()).collect();
    numbers.sort_unstable();
    assert!(numbers.into_iter().eq(0..50_000));
}
