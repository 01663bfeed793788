//! Kernels that enqueue kernels.

use std::ptr::{null, null_mut};

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, Grid, Object, Session, create};

use crate::support::{extension, in_child, kernel, session};

fn default_queue(session: &Session) -> Object {
    let flags = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let (driver, properties) = (session.driver, [CL_QUEUE_PROPERTIES.into(), flags, 0]);
    unsafe {
        create!(
            driver,
            clCreateCommandQueueWithProperties(session.context.raw(), driver.device, properties.as_ptr()),
            clReleaseCommandQueue
        )
    }
    .unwrap()
}

#[test]
fn a_parent_is_complete_only_with_its_descendants_in_the_order_of_their_events() {
    let session = session();
    let (queue, buffer) = (default_queue(&session), session.buffer(&[0; 50]).unwrap());
    let source = "void append(global int *x, int digit) { x += get_global_id(0); *x = 10 * *x + digit; }
        kernel void k(global int *x, queue_t queue) {
            clk_event_t first;
            enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), 0, 0, &first, ^{
                enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(50), ^{ append(x, 2); });
            });
            enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(40), 1, &first, 0, ^{ append(x, 3); });
            release_event(first);
            append(x, 1);
        }";
    session.launch(&kernel(&session, source, &[buffer.arg(), Arg::Object(&queue)]), &Grid::linear(1)).unwrap();
    assert_eq!(session.read::<i32>(&buffer).unwrap(), [&[123][..], &[23; 39], &[2; 10]].concat());
}

#[test]
fn a_childs_fault_fails_its_parent() {
    in_child(&[], || {
        let session = session();
        let _queue = default_queue(&session);
        let source =
            "kernel void k(global int *x) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *x = 1; }); }";
        let event = session.launch(&kernel(&session, source, &[Arg::Null]), &Grid::linear(1)).unwrap();
        assert!(event.wait().is_err() && session.take_reports().len() == 1);
    })
    .cleanly();
}

#[test]
fn each_replay_of_a_command_buffer_waits_for_its_own_children() {
    const REPLAYS: i32 = 100;
    let session = session();
    let buffer = session.buffer(&[0; 50]).unwrap();
    let source = "kernel void k(global int *x) {
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(50), ^{ atomic_inc(x + get_global_id(0)); });
    }";
    let parent = kernel(&session, source, &[buffer.arg()]);
    unsafe {
        let commands = extension!(session, clCreateCommandBufferKHR: clCreateCommandBufferKHR_t(1, &session.queue.raw(), null(), null_mut()));
        extension!(session, clCommandNDRangeKernelKHR: clCommandNDRangeKernelKHR_t(commands, null_mut(), null(), parent.object.raw(), 1, null(), &3, null(), 0, null(), null_mut(), null_mut()));
        extension!(session, clFinalizeCommandBufferKHR: clFinalizeCommandBufferKHR_t(commands));
        for replay in 1..=REPLAYS {
            // The default queue is the one of the replay's time, not of the recording's.
            let _queue = default_queue(&session);
            extension!(session, clEnqueueCommandBufferKHR: clEnqueueCommandBufferKHR_t(0, null_mut(), commands, 0, null(), null_mut()));
            assert_eq!(session.read::<i32>(&buffer).unwrap(), [3 * replay; 50]);
        }
        extension!(session, clReleaseCommandBufferKHR: clReleaseCommandBufferKHR_t(commands));
    }
}
