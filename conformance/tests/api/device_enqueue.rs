//! Kernels that enqueue kernels.

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, Grid, Object, Session, create};

use crate::support::{in_child, kernel, session};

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
