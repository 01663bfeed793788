//! Command buffers and pipes.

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
