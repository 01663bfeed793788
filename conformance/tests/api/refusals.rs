//! Bad arguments get the specification's error codes, and change nothing.

use std::ptr::{null, null_mut};

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, Grid, Result, call};

use crate::support::{ADD, kernel, session};

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, code: cl_int) {
    assert_eq!(outcome.err().and_then(|error| error.code()), Some(code));
}

#[test]
fn null_and_wrong_kinds_of_handle() {
    let session = session();
    let (driver, buffer) = (session.driver, session.buffer(&[0]).unwrap());
    for wrong in [null_mut(), 12 as _, driver.platform] {
        unsafe {
            assert_eq!(call!(driver, clRetainDevice(wrong)), CL_INVALID_DEVICE);
            assert_eq!(call!(driver, clReleaseContext(wrong)), CL_INVALID_CONTEXT);
            assert_eq!(call!(driver, clFinish(wrong)), CL_INVALID_COMMAND_QUEUE);
            assert_eq!(call!(driver, clReleaseMemObject(wrong)), CL_INVALID_MEM_OBJECT);
            assert_eq!(call!(driver, clReleaseSampler(wrong)), CL_INVALID_SAMPLER);
            assert_eq!(call!(driver, clReleaseProgram(wrong)), CL_INVALID_PROGRAM);
            assert_eq!(call!(driver, clSetKernelArg(wrong, 0, 0, null())), CL_INVALID_KERNEL);
            assert_eq!(call!(driver, clWaitForEvents(1, &wrong)), CL_INVALID_EVENT);
            assert_eq!(
                call!(driver, clEnqueueMarkerWithWaitList(session.queue.raw(), 1, &wrong, null_mut())),
                CL_INVALID_EVENT_WAIT_LIST
            );
        }
    }
    let add = kernel(&session, ADD, &[buffer.arg()]);
    assert_refused(add.set_arg(0, Arg::Object(&session.queue)), CL_INVALID_MEM_OBJECT);
    let image = session.image(CL_MEM_OBJECT_IMAGE2D, [CL_R, CL_FLOAT], [1; 3], &[0f32]).unwrap();
    assert_refused(add.set_arg(0, image.arg()), CL_INVALID_MEM_OBJECT);
    assert_refused(session.read::<f32>(&image), CL_INVALID_MEM_OBJECT);
}

#[test]
fn arguments_that_are_missized_unset_or_released() {
    let session = session();
    let buffer = session.buffer(&[0]).unwrap();
    let add = kernel(&session, ADD, &[buffer.arg()]);
    assert_refused(add.set_arg(1, Arg::value(&1i64)), CL_INVALID_ARG_SIZE);
    assert_refused(add.set_arg(0, Arg::value(&1i32)), CL_INVALID_ARG_SIZE);
    assert_refused(add.set_arg(1, Arg::Local(4)), CL_INVALID_ARG_VALUE);
    assert_refused(add.set_arg(2, Arg::value(&1)), CL_INVALID_ARG_INDEX);
    assert_refused(session.launch(&add, &Grid::linear(1)), CL_INVALID_KERNEL_ARGS);
    add.set_arg(1, Arg::value(&1)).unwrap();
    drop(buffer);
    assert_refused(session.launch(&add, &Grid::linear(1)), CL_INVALID_MEM_OBJECT);
}

#[test]
fn offsets_whose_sum_wraps() {
    let session = session();
    let buffer = session.buffer(&[9u8; 256]).unwrap();
    let far = usize::MAX - 127;
    assert_refused(session.read_part::<u8>(&buffer, far, 256), CL_INVALID_VALUE);
    assert_refused(session.sub_buffer(&buffer, far, 256), CL_INVALID_VALUE);
    assert_refused(session.sub_buffer(&buffer, 128, far), CL_INVALID_VALUE);
    let add = kernel(&session, ADD, &[buffer.arg(), Arg::value(&1)]);
    assert_refused(session.launch(&add, &Grid { offset: vec![far], ..Grid::linear(256) }), CL_INVALID_GLOBAL_OFFSET);
    assert_refused(session.launch(&add, &Grid::new(&[1 << 32; 2], &[])), CL_INVALID_GLOBAL_WORK_SIZE);
    let (driver, queue, raw) = (session.driver, session.queue.raw(), buffer.object.raw());
    let (origin, region, host) = ([0, 1 << 60, 0], [16, 1, 1], [0u8; 256]);
    unsafe {
        assert_eq!(
            call!(driver, clEnqueueFillBuffer(queue, raw, host.as_ptr().cast(), 1, 128, far, 0, null(), null_mut())),
            CL_INVALID_VALUE
        );
        let code = call!(
            driver,
            clEnqueueWriteBufferRect(
                queue,
                raw,
                CL_TRUE,
                origin.as_ptr(),
                [0; 3].as_ptr(),
                region.as_ptr(),
                0,
                0,
                0,
                0,
                host.as_ptr().cast(),
                0,
                null(),
                null_mut()
            )
        );
        assert_eq!(code, CL_INVALID_VALUE);
    }
    assert_eq!(session.read::<u8>(&buffer).unwrap(), [9; 256]);
}

#[test]
fn sizes_over_the_limits() {
    let session = session();
    let limit = |name| session.driver.device_info::<usize>(name).unwrap()[0];
    assert_refused(session.empty_buffer(limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE) + 1), CL_INVALID_BUFFER_SIZE);
    let too_wide = [limit(CL_DEVICE_IMAGE2D_MAX_WIDTH) + 1, 1, 1];
    assert_refused(session.image::<u8>(CL_MEM_OBJECT_IMAGE2D, [CL_R, CL_FLOAT], too_wide, &[]), CL_INVALID_IMAGE_SIZE);

    let (local_bytes, items) = (limit(CL_DEVICE_LOCAL_MEM_SIZE), limit(CL_DEVICE_MAX_WORK_GROUP_SIZE));
    let tiled = kernel(
        &session,
        "kernel void k(local char *a, local char *b) { *a = *b = 1; }",
        &[Arg::Local(local_bytes / 2); 2],
    );
    session.launch(&tiled, &Grid::new(&[items], &[items])).unwrap().wait().unwrap();
    assert_refused(session.launch(&tiled, &Grid::new(&[items, 2], &[items, 2])), CL_INVALID_WORK_GROUP_SIZE);
    assert_refused(session.launch(&tiled, &Grid::new(&[1], &[0])), CL_INVALID_WORK_GROUP_SIZE);
    for size in [local_bytes / 2 + 1, usize::MAX] {
        tiled.set_arg(0, Arg::Local(size)).unwrap();
        assert_refused(session.launch(&tiled, &Grid::linear(1)), CL_OUT_OF_RESOURCES);
    }
}

#[test]
fn objects_of_another_context() {
    let (session, other) = (session(), session());
    let buffer = other.buffer(&[0]).unwrap();
    assert_refused(session.read::<i32>(&buffer), CL_INVALID_CONTEXT);
    assert_refused(
        session.launch(&kernel(&other, ADD, &[buffer.arg(), Arg::value(&1)]), &Grid::linear(1)),
        CL_INVALID_CONTEXT,
    );
}
