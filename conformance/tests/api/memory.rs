//! Transfers, maps and the lives of memory objects.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, Grid, attempt, call, create, query};

use crate::support::{ADD, kernel, session};

#[test]
fn host_memory_is_used_in_place_at_any_alignment() {
    let session = session();
    let (driver, queue) = (session.driver, session.queue.raw());
    let mut host = [1i32; 102];
    let start = host[1..].as_mut_ptr().cast();
    unsafe {
        let buffer =
            create!(driver, clCreateBuffer(session.context.raw(), CL_MEM_USE_HOST_PTR, 400, start), clReleaseMemObject)
                .unwrap();
        session.launch(&kernel(&session, ADD, &[Arg::Object(&buffer), Arg::value(&4)]), &Grid::linear(100)).unwrap();
        let mapped = call!(
            driver,
            clEnqueueMapBuffer(queue, buffer.raw(), CL_TRUE, CL_MAP_READ, 0, 400, 0, null(), null_mut(), null_mut())
        );
        assert_eq!(mapped, start);
    }
    assert_eq!(host[..], [&[1][..], &[5; 100], &[1]].concat());
}

#[test]
fn large_transfers_reach_every_byte_and_no_other() {
    const BYTES: usize = (20 << 20) + 123;
    let session = session();
    let (driver, queue) = (session.driver, session.queue.raw());
    let mut expected: Vec<u8> = (0..2 * BYTES).map(|index| (index % 251) as u8).collect();
    let buffer = session.buffer(&expected).unwrap();
    let (raw, pattern) = (buffer.object.raw(), [1u8, 2, 3, 4]);
    unsafe {
        attempt!(driver, clEnqueueCopyBuffer(queue, raw, raw, 3, BYTES + 1, BYTES - 9, 0, null(), null_mut())).unwrap();
        attempt!(
            driver,
            clEnqueueFillBuffer(queue, raw, pattern.as_ptr().cast(), 4, 12, BYTES - 15, 0, null(), null_mut())
        )
        .unwrap();
    }
    expected.copy_within(3..BYTES - 6, BYTES + 1);
    expected[12..BYTES - 3].copy_from_slice(&pattern.repeat((BYTES - 15) / 4));
    assert!(session.read::<u8>(&buffer).unwrap() == expected);
}

#[test]
fn a_copy_of_a_box_is_refused_exactly_when_it_overlaps_itself() {
    const ROW: usize = 4;
    const SLICE: usize = 3 * ROW;
    let session = session();
    let contents: Vec<u8> = (0..80).collect();
    for (region, distance) in [[1, 1, 2], [2, 2, 2], [3, 1, 3], [4, 2, 1], [4, 3, 2]]
        .into_iter()
        .flat_map(|it| (0..40).map(move |at| (it, at)))
    {
        let is_inside = |at: &usize| at % ROW < region[0] && at % SLICE / ROW < region[1] && at / SLICE < region[2];
        let bytes: Vec<usize> = (0..3 * SLICE).filter(is_inside).collect();
        let overlaps = bytes.iter().any(|byte| bytes.contains(&(byte + distance)));
        let buffer = session.buffer(&contents).unwrap();
        let (queue, raw, to) = (session.queue.raw(), buffer.object.raw(), [distance, 0, 0]);
        let code = unsafe {
            call!(
                session.driver,
                clEnqueueCopyBufferRect(
                    queue,
                    raw,
                    raw,
                    [0; 3].as_ptr(),
                    to.as_ptr(),
                    region.as_ptr(),
                    ROW,
                    SLICE,
                    ROW,
                    SLICE,
                    0,
                    null(),
                    null_mut()
                )
            )
        };
        assert_eq!(code, if overlaps { CL_MEM_COPY_OVERLAP } else { CL_SUCCESS }, "{region:?} by {distance}");
        let mut expected = contents.clone();
        bytes.iter().filter(|_| !overlaps).for_each(|byte| expected[byte + distance] = contents[*byte]);
        assert_eq!(session.read::<u8>(&buffer).unwrap(), expected);
    }
}

#[test]
fn a_parent_outlives_its_sub_buffer_and_calls_back_last_first() {
    static CALLS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    unsafe extern "C" fn note(_memory: cl_mem, number: *mut c_void) {
        CALLS.lock().unwrap().push(number as usize);
    }
    let session = session();
    let parent = session.buffer(&(0..64).collect::<Vec<i32>>()).unwrap();
    let part = session.sub_buffer(&parent, 128, 8).unwrap();
    for number in [10, 20] {
        unsafe {
            attempt!(session.driver, clSetMemObjectDestructorCallback(parent.object.raw(), Some(note), number as _))
        }
        .unwrap();
    }
    drop(parent);
    assert_eq!(session.read::<i32>(&part).unwrap(), [32, 33]);
    assert_eq!(*CALLS.lock().unwrap(), []);
    drop(part);
    assert_eq!(*CALLS.lock().unwrap(), [20, 10]);
}

#[test]
fn a_released_context_can_be_had_back_from_its_queue() {
    let session = session();
    let (driver, queue) = (session.driver, session.new_queue(0).unwrap());
    drop(session);
    unsafe {
        let context = query!(driver, clGetCommandQueueInfo(queue.raw(), CL_QUEUE_CONTEXT))
            .map(|it: Vec<usize>| it[0])
            .unwrap() as cl_context;
        assert_eq!(call!(driver, clReleaseContext(context)), CL_INVALID_CONTEXT);
        assert_eq!(
            [call!(driver, clRetainContext(context)), call!(driver, clReleaseContext(context))],
            [CL_SUCCESS; 2]
        );
    }
}

#[test]
fn filling_an_image_and_writing_it_from_a_kernel_agree_in_every_format() {
    let session = session();
    let (driver, context, queue) = (session.driver, session.context.raw(), session.queue.raw());
    let source = "kernel void reals(write_only image2d_t image, float4 c) { write_imagef(image, (int2)0, c); }
        kernel void signeds(write_only image2d_t image, int4 c) { write_imagei(image, (int2)0, c); }
        kernel void unsigneds(write_only image2d_t image, uint4 c) { write_imageui(image, (int2)0, c); }";
    let program = session.build(source, "").unwrap();
    let (mut formats, mut count) = ([cl_image_format { image_channel_order: 0, image_channel_data_type: 0 }; 256], 0);
    unsafe {
        attempt!(
            driver,
            clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_IMAGE2D, 256, formats.as_mut_ptr(), &mut count)
        )
    }
    .unwrap();
    assert!(count > 80);
    for format in &formats[..count as usize] {
        let (name, color) = match format.image_channel_data_type {
            CL_SIGNED_INT8..=CL_SIGNED_INT32 => ("signeds", [-5, 200, -70_000, 9].map(|it: i32| it as u32)),
            CL_UNSIGNED_INT8..=CL_UNSIGNED_INT32 => ("unsigneds", [5, 300, 70_000, 9]),
            _ => ("reals", [0.26, -0.4, 1.5, 0.71].map(f32::to_bits)),
        };
        unsafe {
            let new_image = |pixel: &mut [u8; 16]| {
                create!(
                    driver,
                    clCreateImage2D(
                        context,
                        CL_MEM_USE_HOST_PTR,
                        (&raw const *format).cast_mut(),
                        1,
                        1,
                        0,
                        pixel.as_mut_ptr().cast()
                    ),
                    clReleaseMemObject
                )
                .unwrap()
            };
            let [mut filled, mut written] = [[0xaa; 16]; 2];
            let (images, kernel) = ([new_image(&mut filled), new_image(&mut written)], program.kernel(name).unwrap());
            attempt!(
                driver,
                clEnqueueFillImage(
                    queue,
                    images[0].raw(),
                    color.as_ptr().cast(),
                    [0; 3].as_ptr(),
                    [1; 3].as_ptr(),
                    0,
                    null(),
                    null_mut()
                )
            )
            .unwrap();
            kernel.set_args(&[Arg::Object(&images[1]), Arg::value(&color)]).unwrap();
            session.launch(&kernel, &Grid::linear(1)).unwrap().wait().unwrap();
            assert!(filled == written && filled != [0xaa; 16], "{format:x?}: {filled:x?} and {written:x?}");
        }
    }
}
