//! The order of commands, and the threads that they run on.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, Driver, Event, Grid, Object, attempt, create};

use crate::support::{ADD, eventually, in_child, kernel, session};

fn enqueue_native(driver: Driver, queue: &Object, function: unsafe extern "C" fn(*mut c_void)) -> Event {
    let mut event = null_mut();
    unsafe {
        attempt!(
            driver,
            clEnqueueNativeKernel(
                queue.raw(),
                Some(function),
                null_mut(),
                0,
                0,
                null(),
                null_mut(),
                0,
                null(),
                &mut event
            )
        )
        .unwrap();
        Event::new(driver, event)
    }
}

#[test]
fn an_out_of_order_queue_overlaps_commands() {
    unsafe extern "C" fn meet(_: *mut c_void) {
        static ARRIVED: AtomicUsize = AtomicUsize::new(0);
        ARRIVED.fetch_add(1, SeqCst);
        eventually(|| ARRIVED.load(SeqCst) == 3);
    }
    in_child(&[("JETCL_THREADS", "3")], || {
        let session = session();
        let queue = session.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).unwrap();
        let events = [(); 3].map(|()| enqueue_native(session.driver, &queue, meet));
        eventually(|| events.iter().all(|event| event.status().unwrap() == CL_COMPLETE));
    })
    .cleanly();
}

#[test]
fn only_a_barrier_holds_back_an_out_of_order_queue() {
    let session = session();
    let queue = session.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).unwrap();
    let (buffer, gate) = (session.buffer(&[0]).unwrap(), session.user_event().unwrap());
    let append = kernel(&session, "kernel void k(global int *x, int digit) { *x = 10 * *x + digit; }", &[buffer.arg()]);
    let launch = |digit: i32, after: &[&Event]| {
        append.set_arg(1, Arg::value(&digit)).unwrap();
        session.launch_on(&queue, &append, &Grid::linear(1), after).unwrap()
    };
    launch(2, &[&gate]);
    launch(1, &[]).wait().unwrap();
    unsafe { attempt!(session.driver, clEnqueueBarrier(queue.raw())) }.unwrap();
    let last = launch(3, &[]);
    assert_eq!(last.status().unwrap(), CL_QUEUED);
    gate.set_status(CL_COMPLETE).unwrap();
    last.wait().unwrap();
    assert_eq!(session.read::<i32>(&buffer).unwrap(), [123]);
}

#[test]
fn a_launch_that_has_been_short_may_still_wait_for_the_host() {
    in_child(&[], || {
        let session = session();
        let flag = AtomicI32::new(1);
        let waiter = kernel(&session, "kernel void k(global atomic_int *flag) { while (!atomic_load(flag)); }", &[]);
        unsafe { attempt!(session.driver, clSetKernelArgSVMPointer(waiter.object.raw(), 0, flag.as_ptr().cast())) }
            .unwrap();
        (0..100).for_each(|_| session.launch(&waiter, &Grid::linear(1)).unwrap().wait().unwrap());
        flag.store(0, SeqCst);
        let event = session.launch(&waiter, &Grid::linear(1)).unwrap();
        assert!(event.status().unwrap() > CL_COMPLETE);
        flag.store(1, SeqCst);
        event.wait().unwrap();
    })
    .cleanly();
}

#[test]
fn profiling_times_are_in_order() {
    let session = session();
    let (buffer, gate) = (session.buffer(&[0; 64]).unwrap(), session.user_event().unwrap());
    let add = kernel(&session, ADD, &[buffer.arg(), Arg::value(&1)]);
    let gated = session.launch_on(&session.queue, &add, &Grid::linear(64), &[&gate]).unwrap();
    assert!(gated.status().unwrap() > CL_RUNNING);
    gate.set_status(CL_COMPLETE).unwrap();
    gated.wait().unwrap();
    let times = [gated, session.launch(&add, &Grid::linear(64)).unwrap()].into_iter().flat_map(|event| {
        event.wait().unwrap();
        (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE).map(move |name| -> Vec<u64> {
            unsafe { jetcl_conformance::query!(session.driver, clGetEventProfilingInfo(event.object.raw(), name)) }
                .unwrap()
        })
    });
    assert!(times.is_sorted());
}

#[test]
fn a_sub_device_keeps_to_its_own_cpu() {
    static CPUS: std::sync::Mutex<Vec<(i32, i32)>> = std::sync::Mutex::new(Vec::new());
    unsafe extern "C" fn note_cpus(_: *mut c_void) {
        unsafe {
            let mut set: libc::cpu_set_t = std::mem::zeroed();
            libc::sched_getaffinity(0, size_of_val(&set), &mut set);
            CPUS.lock().unwrap().push((libc::CPU_COUNT(&set), libc::sched_getcpu()));
        }
    }
    in_child(&[("JETCL_THREADS", "2")], || unsafe {
        let (driver, mut parts) = (Driver::built(), [null_mut(); 2]);
        attempt!(
            driver,
            clCreateSubDevices(
                driver.device,
                [CL_DEVICE_PARTITION_EQUALLY, 1, 0].as_ptr(),
                2,
                parts.as_mut_ptr(),
                null_mut()
            )
        )
        .unwrap();
        let context =
            create!(driver, clCreateContext(null(), 2, parts.as_ptr(), None, null_mut()), clReleaseContext).unwrap();
        for part in parts {
            let queue = create!(driver, clCreateCommandQueue(context.raw(), part, 0), clReleaseCommandQueue).unwrap();
            enqueue_native(driver, &queue, note_cpus).wait().unwrap();
        }
        let [(1, first), (1, second)] = CPUS.lock().unwrap()[..] else { panic!("a part has several CPUs") };
        assert!(first != second || std::thread::available_parallelism().unwrap().get() == 1);
    })
    .cleanly();
}
