//! Command buffers, pipes and images from buffers.

use std::ptr::{null, null_mut};

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, Grid, Object, create};

use crate::support::{ADD, MANY, extension, kernel, session};

#[test]
fn a_command_buffer_replays_and_is_updated_wholly_or_not_at_all() {
    let session = session();
    let buffer = session.buffer(&vec![0; MANY]).unwrap();
    let add = kernel(&session, ADD, &[buffer.arg(), Arg::value(&1)]);
    unsafe {
        let properties = [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_KHR, 0];
        let commands = extension!(session, clCreateCommandBufferKHR: clCreateCommandBufferKHR_t(1, &session.queue.raw(), properties.as_ptr(), null_mut()));
        let [_, short, _] = [MANY, 1, MANY].map(|items| {
            let mut handle = null_mut();
            let code = extension!(session, clCommandNDRangeKernelKHR: clCommandNDRangeKernelKHR_t(commands, null_mut(), null(), add.object.raw(), 1, null(), &items, null(), 0, null(), null_mut(), &mut handle));
            assert_eq!(code, CL_SUCCESS);
            handle
        });
        add.set_arg(1, Arg::value(&-1)).unwrap();
        extension!(session, clFinalizeCommandBufferKHR: clFinalizeCommandBufferKHR_t(commands));
        let replay = || extension!(session, clEnqueueCommandBufferKHR: clEnqueueCommandBufferKHR_t(0, null_mut(), commands, 0, null(), null_mut()));
        let update = |step: &i32, local: &usize| {
            let argument =
                cl_mutable_dispatch_arg_khr { arg_index: 1, arg_size: 4, arg_value: (&raw const *step).cast() };
            let config = cl_mutable_dispatch_config_khr {
                command: short,
                num_args: 1,
                arg_list: &argument,
                local_work_size: local,
                ..std::mem::zeroed()
            };
            extension!(session, clUpdateMutableCommandsKHR: clUpdateMutableCommandsKHR_t(commands, 1, &0, &mut (&raw const config).cast()))
        };
        assert!((0..40).all(|_| replay() == CL_SUCCESS));
        assert_eq!([update(&1000, &1), update(&5, &0), replay()], [CL_SUCCESS, CL_INVALID_WORK_GROUP_SIZE, CL_SUCCESS]);
        extension!(session, clReleaseCommandBufferKHR: clReleaseCommandBufferKHR_t(commands));
    }
    let sums = session.read::<i32>(&buffer).unwrap();
    assert!(sums[0] == 82 + 40 + 1000 && sums[1..].iter().all(|&sum| sum == 82));
}

#[test]
fn a_pipe_carries_each_packet_once_and_refuses_when_full_or_empty() {
    let session = session();
    let pipe: Object =
        unsafe { create!(session.driver, clCreatePipe(session.context.raw(), 0, 4, 100, null()), clReleaseMemObject) }
            .unwrap();
    let (sent, received) = (session.empty_buffer(4 * 130).unwrap(), session.empty_buffer(4 * 130).unwrap());
    let writer = "kernel void k(write_only pipe int p, global int *x) { int i = get_global_id(0); x[i] = write_pipe(p, &i) ? -1 : i; }";
    let reader =
        "kernel void k(read_only pipe int p, global int *x) { x += get_global_id(0); if (read_pipe(p, x)) *x = -1; }";
    let ends = [(writer, &sent), (reader, &received)]
        .map(|(source, log)| (kernel(&session, source, &[Arg::Object(&pipe), log.arg()]), log));
    // The second round goes past the end of the ring.
    for items in [70, 130] {
        let [sent, received] = ends.each_ref().map(|(kernel, log)| {
            session.launch(kernel, &Grid::linear(items)).unwrap();
            let mut packets = session.read_part::<i32>(log, 0, items).unwrap();
            packets.sort_unstable();
            packets
        });
        assert_eq!(sent, received);
        assert_eq!(sent.iter().filter(|&&packet| packet >= 0).count(), items.min(100));
    }
}

#[test]
fn a_3d_image_with_padding_shares_a_buffer_of_the_size_that_it_asks_for() {
    let session = session();
    let (driver, context) = (session.driver, session.context.raw());
    let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_SIGNED_INT32 };
    unsafe {
        let mut description = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE3D,
            image_width: 2,
            image_height: 2,
            image_depth: 2,
            image_row_pitch: 12,
            image_slice_pitch: 36,
            ..std::mem::zeroed()
        };
        let ask = |name| {
            let mut answer = 0usize;
            let code = extension!(session, clGetImageRequirementsInfoEXT: clGetImageRequirementsInfoEXT_t(context, null(), 0, &format, &description, name, 8, (&raw mut answer).cast(), null_mut()));
            if code == CL_SUCCESS { Ok(answer) } else { Err(code) }
        };
        assert_eq!(ask(CL_IMAGE_REQUIREMENTS_SIZE_EXT), Ok(72));
        assert_eq!(ask(CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT), Ok(4));
        assert_eq!(ask(CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT), Ok(2048));
        assert_eq!(ask(CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT), Err(CL_INVALID_IMAGE_DESCRIPTOR));

        let buffer = session.buffer(&(0..18).collect::<Vec<i32>>()).unwrap();
        description.buffer = buffer.object.raw();
        let new_image = |description: cl_image_desc| {
            create!(driver, clCreateImage(context, 0, &format, &description, null_mut()), clReleaseMemObject)
        };
        let refusal = |description| new_image(description).err().and_then(|error| error.code());
        assert_eq!(refusal(cl_image_desc { image_depth: 3, ..description }), Some(CL_INVALID_IMAGE_SIZE));
        let misaligned = cl_image_desc { image_row_pitch: 9, ..description };
        assert_eq!(refusal(misaligned), Some(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));

        let source = "kernel void k(read_write image3d_t image) {
            int4 at = (int4)(get_global_id(0) & 1, get_global_id(0) >> 1 & 1, get_global_id(0) >> 2, 0);
            write_imagei(image, at, read_imagei(image, at) + 100);
        }";
        let image = new_image(description).unwrap();
        session.launch(&kernel(&session, source, &[Arg::Object(&image)]), &Grid::linear(8)).unwrap();
        let expected = [100, 101, 2, 103, 104, 5, 6, 7, 8, 109, 110, 11, 112, 113, 14, 15, 16, 17];
        assert_eq!(session.read::<i32>(&buffer).unwrap(), expected);
    }
}
