//! Many threads, many commands and large sizes.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering};

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, Event, Grid, Kernel, Session, attempt};

use crate::support::{ADD, MANY, eventually, in_child, kernel, memory_in_use, session};

/// Threads take turns at shared queues of both kinds, with launches that are short, long, gated and chained.
fn crowd(threads: usize, rounds: usize) {
    let session = session();
    let unordered = session.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).unwrap();
    let program = session.build(ADD, "").unwrap();
    let take_part = |thread: usize| {
        let (buffer, add) = (session.buffer(&vec![0; 1 << 17]).unwrap(), program.kernel("k").unwrap());
        add.set_args(&[buffer.arg(), Arg::value(&1)]).unwrap();
        let mut last = session.launch(&add, &Grid::linear(1 << 17)).unwrap();
        for round in thread..thread + rounds {
            let (queue, gate) = ([&session.queue, &unordered][round / 3 % 2], session.user_event().unwrap());
            let after: &[&Event] = if round % 5 == 0 { &[&last, &gate] } else { &[&last] };
            last = session.launch_on(queue, &add, &Grid::linear([64, 1 << 17][round % 2]), after).unwrap();
            gate.set_status(CL_COMPLETE).unwrap();
            if round % 7 == 0 {
                last.wait().unwrap();
            }
        }
        last.wait().unwrap();
        let counts = session.read::<i32>(&buffer).unwrap();
        assert!(
            counts[..64] == [1 + rounds as i32; 64] && counts[64..].iter().all(|&count| count == 1 + rounds as i32 / 2)
        );
    };
    std::thread::scope(|scope| (0..threads).for_each(|thread| drop(scope.spawn(move || take_part(thread)))));
}

#[test]
fn eight_threads_share_a_context() {
    in_child(&[], || crowd(8, 1000)).cleanly();
}

#[test]
fn sixty_four_threads_share_sixty_four_workers() {
    in_child(&[("JETCL_THREADS", "64")], || crowd(64, 100)).cleanly();
}

#[test]
fn eight_threads_share_one_worker() {
    in_child(&[("JETCL_THREADS", "1")], || crowd(8, 200)).cleanly();
}

/// Repeats an action, and expects the last nine tenths of the repetitions to take no more memory.
fn assert_flat_memory(repetitions: usize, action: impl Fn(usize)) {
    (0..repetitions / 10).for_each(&action);
    let settled = memory_in_use()[1];
    (repetitions / 10..repetitions).for_each(&action);
    let growth = memory_in_use()[1].saturating_sub(settled);
    assert!(growth < 4 << 20, "{growth} more bytes are resident");
}

#[test]
fn a_million_launches_take_no_memory() {
    in_child(&[], || {
        let session = session();
        let buffer = session.buffer(&[0; 64]).unwrap();
        let add = kernel(&session, ADD, &[buffer.arg(), Arg::value(&1)]);
        assert_flat_memory(1_000_000, |count| {
            let event = session.launch(&add, &Grid::linear(64)).unwrap();
            if count % 100 == 0 {
                event.wait().unwrap();
            }
        });
        assert_eq!(session.read::<i32>(&buffer).unwrap(), [1_000_000; 64]);
    })
    .cleanly();
}

#[test]
fn thousands_of_programs_take_no_memory() {
    in_child(&[], || {
        let session = session();
        let buffer = session.buffer(&[0]).unwrap();
        assert_flat_memory(3000, |count| {
            let store = kernel(&session, &format!("kernel void k(global int *x) {{ *x = {count}; }}"), &[buffer.arg()]);
            session.launch(&store, &Grid::linear(1)).unwrap();
            assert_eq!(session.read::<i32>(&buffer).unwrap(), [count as i32]);
        });
    })
    .cleanly();
}

/// Chains 100,000 launches behind a user event, lets `open` have that, and gives the last status and the count.
fn run_chain(open: fn(Event)) -> (cl_int, i32) {
    let session = session();
    let queue = session.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).unwrap();
    let (buffer, gate) = (session.buffer(&[0]).unwrap(), session.user_event().unwrap());
    let add = kernel(&session, ADD, &[buffer.arg(), Arg::value(&1)]);
    let after = |event: &Event| session.launch_on(&queue, &add, &Grid::linear(1), &[event]).unwrap();
    let last = (1..100_000).fold(after(&gate), |last, _| after(&last));
    std::thread::Builder::new().stack_size(128 << 10).spawn(move || open(gate)).unwrap().join().unwrap();
    let _ = last.wait();
    (last.status().unwrap(), session.read::<i32>(&buffer).unwrap()[0])
}

#[test]
fn long_chains_of_events_complete_or_fail() {
    in_child(&[], || {
        assert_eq!(run_chain(|gate| gate.set_status(CL_COMPLETE).unwrap()), (CL_COMPLETE, 100_000));
        assert_eq!(run_chain(|gate| gate.set_status(-1).unwrap()), (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, 0));
        assert_eq!(run_chain(drop), (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, 0));
    })
    .cleanly();
}

#[test]
fn objects_may_be_released_while_in_use() {
    in_child(&[], || {
        let session = session();
        let (target, gate) = (session.empty_buffer(4 * MANY).unwrap(), session.user_event().unwrap());
        let event = {
            let (source, queue) = (session.buffer(&vec![5; MANY]).unwrap(), session.new_queue(0).unwrap());
            let code = "kernel void k(global int *x, global int *y) { y[get_global_id(0)] = x[get_global_id(0)]; }";
            session.launch_on(
                &queue,
                &kernel(&session, code, &[source.arg(), target.arg()]),
                &Grid::linear(MANY),
                &[&gate],
            )
        };
        // This would take the source's memory if that had been freed.
        let _other = session.buffer(&vec![6; MANY]).unwrap();
        gate.set_status(CL_COMPLETE).unwrap();
        event.unwrap().wait().unwrap();
        assert!(session.read::<i32>(&target).unwrap() == vec![5; MANY]);
    })
    .cleanly();
}

#[test]
fn callbacks_may_enqueue_and_release() {
    struct Relay {
        session: Session,
        add: Kernel,
        left: AtomicUsize,
    }
    /// Releases the event that called it, and enqueues a launch that will call it again.
    unsafe extern "C" fn pass_on(done: cl_event, _status: cl_int, data: *mut c_void) {
        unsafe {
            let Relay { session, add, left } = &*data.cast();
            let (driver, queue, mut event) = (session.driver, session.queue.raw(), null_mut());
            attempt!(driver, clReleaseEvent(done)).unwrap();
            if left.fetch_sub(1, Ordering::SeqCst) > 1 {
                attempt!(
                    driver,
                    clEnqueueNDRangeKernel(queue, add.object.raw(), 1, null(), &64, null(), 0, null(), &mut event)
                )
                .unwrap();
                attempt!(driver, clSetEventCallback(event, CL_COMPLETE, Some(pass_on), data)).unwrap();
            }
        }
    }
    in_child(&[], || {
        let session = session();
        let (buffer, start) = (session.buffer(&[0; 64]).unwrap(), session.user_event().unwrap());
        let add = kernel(&session, ADD, &[buffer.arg(), Arg::value(&1)]);
        let relay: &Relay = Box::leak(Box::new(Relay { session, add, left: 100_001.into() }));
        unsafe {
            let (driver, data) = (relay.session.driver, (&raw const *relay).cast_mut().cast());
            attempt!(driver, clRetainEvent(start.object.raw())).unwrap();
            attempt!(driver, clSetEventCallback(start.object.raw(), CL_COMPLETE, Some(pass_on), data)).unwrap();
        }
        start.set_status(CL_COMPLETE).unwrap();
        eventually(|| relay.left.load(Ordering::SeqCst) == 0);
        assert_eq!(relay.session.read::<i32>(&buffer).unwrap(), [100_000; 64]);
    })
    .cleanly();
}

#[test]
fn ids_go_beyond_32_bits() {
    let session = session();
    let buffer = session.buffer(&[0u64; 5]).unwrap();
    let source =
        "kernel void k(global ulong *x) { size_t i = get_global_id(0); if (i % (1L << 30) == 77) x[i >> 30] = i; }";
    session.launch(&kernel(&session, source, &[buffer.arg()]), &Grid::linear((1 << 32) + 4096)).unwrap();
    assert_eq!(session.read::<u64>(&buffer).unwrap(), [0, 1, 2, 3, 4].map(|part| (part << 30) + 77));
}

#[test]
fn a_buffer_beyond_4_gib_costs_what_is_touched() {
    const BYTES: usize = 5 << 30;
    in_child(&[], || {
        let session = session();
        if session.driver.device_info::<usize>(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap()[0] < BYTES {
            return assert_eq!(session.empty_buffer(BYTES).err().unwrap().code(), Some(CL_INVALID_BUFFER_SIZE));
        }
        let buffer = session.empty_buffer(BYTES).unwrap();
        let mark = kernel(
            &session,
            "kernel void k(global char *x) { x[get_global_id(0)] = get_global_id(0); }",
            &[buffer.arg()],
        );
        session.launch(&mark, &Grid { offset: vec![BYTES - 256], ..Grid::linear(256) }).unwrap();
        assert!(session.read_part::<u8>(&buffer, BYTES - 256, 256).unwrap().into_iter().eq(0..=255));
        assert!(memory_in_use()[1] < 200 << 20);
    })
    .cleanly();
}

#[test]
fn a_private_array_may_take_a_mebibyte() {
    let session = session();
    let buffer = session.buffer(&[262_143; 40]).unwrap();
    let source = "kernel void k(global int *x) {
        int table[262144], me = get_global_id(0);
        for (int i = 0; i < 262144; i++) table[i] = i + me;
        x[me] = table[x[me]];
    }";
    session.launch(&kernel(&session, source, &[buffer.arg()]), &Grid::linear(40)).unwrap().wait().unwrap();
    assert!(session.read::<i32>(&buffer).unwrap().into_iter().eq(262_143..262_183));
}
