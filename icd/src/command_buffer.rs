//! `cl_khr_command_buffer`: creating, recording and enqueueing. Commands are checked as their `clEnqueue*` forms are.

use std::ffi::c_void;
use std::sync::Arc;

use jetcl_runtime::command_buffer::{Command, CommandBuffer, RecordedLaunch};
use jetcl_runtime::context::Context;
use jetcl_runtime::memory::Memory;
use jetcl_runtime::queue::Queue;
use jetcl_runtime::work::{Nothing, Work};
use opencl_sys::*;

use crate::context::require_same_context;
use crate::error::{ApiError, ApiResult, require};
use crate::ffi::{
    Answered, Array, BytesThenSize, HostPointer, Id, InfoOut, List, Object, Out, Properties, entry_point, id_of,
};
use crate::image_commands::Origin;
use crate::mutable_dispatch::CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR;
use crate::queue::Schedule;
use crate::region::Triple;
use crate::{buffer_commands, image_commands, mutable_dispatch, svm};

/// The parameters `command_buffer`, `command_queue` and `properties`, which every recording call starts with.
pub(crate) struct Recorder {
    buffer: Id<CommandBuffer>,
    queue: Id<Queue>,
    pub(crate) properties: Properties<u64>,
}

/// The sync points to wait for, and the parameters `sync_point` and `mutable_handle`, which every one ends with.
pub(crate) struct SyncPoints {
    wait_for: List<cl_sync_point_khr>,
    own: Out<cl_sync_point_khr>,
    pub(crate) mutable_handle: Out<Id<RecordedLaunch>>,
}

impl Recorder {
    /// # Safety
    ///
    /// The application passed them as two handles and a property list.
    pub(crate) unsafe fn from_c(buffer: *mut c_void, queue: *mut c_void, properties: *mut c_void) -> Recorder {
        // SAFETY: as above.
        unsafe {
            Recorder {
                buffer: Id::from_c(buffer),
                queue: Id::from_c(queue),
                properties: Properties::from_c(properties),
            }
        }
    }

    /// The buffer, if commands can be added to it.
    pub(crate) fn open(&self) -> ApiResult<Arc<CommandBuffer>> {
        let buffer = self.buffer.share()?;
        require(self.queue.is_null(), CL_INVALID_COMMAND_QUEUE, "a command cannot name a queue of its own")?;
        require(!buffer.recording().is_finalized, CL_INVALID_OPERATION, "the command buffer has been finalized")?;
        Ok(buffer)
    }

    /// Records a command that cannot be changed.
    fn record<W: Work>(self, sync: SyncPoints, make: impl FnOnce(&Arc<Context>) -> ApiResult<W>) -> ApiResult<()> {
        let buffer = self.open()?;
        self.properties.pairs(&[], CL_INVALID_VALUE)?;
        require(!sync.mutable_handle.is_wanted(), CL_INVALID_VALUE, "only launches can be changed")?;
        sync.add(&buffer, Command::Fixed(Arc::new(make(&buffer.queue.context)?)))
    }
}

impl SyncPoints {
    /// # Safety
    ///
    /// As for [`List::from_c`] and [`Out::from_c`].
    pub(crate) unsafe fn from_c(
        count: cl_uint,
        wait_for: *mut c_void,
        own: *mut c_void,
        handle: *mut c_void,
    ) -> SyncPoints {
        // SAFETY: as above.
        unsafe {
            SyncPoints {
                wait_for: List::from_c(count, wait_for),
                own: Out::from_c(own),
                mutable_handle: Out::from_c(handle),
            }
        }
    }

    /// A command's sync point is its place in the buffer, from 1.
    pub(crate) fn add(&self, buffer: &CommandBuffer, command: Command) -> ApiResult<()> {
        let mut recording = buffer.recording();
        let known = 1..=recording.command_count() as cl_sync_point_khr;
        let are_known =
            self.wait_for.items(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)?.iter().all(|point| known.contains(point));
        require(are_known, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "a sync point is not one of the buffer's")?;
        recording.add(command);
        self.own.set(known.end() + 1);
        Ok(())
    }
}

#[entry_point(clCreateCommandBufferKHR)]
fn create_command_buffer(queues: List<Id<Queue>>, properties: Properties<u64>) -> ApiResult<Arc<CommandBuffer>> {
    let [queue] = queues.items(CL_INVALID_VALUE)? else {
        return Err(ApiError::new(CL_INVALID_VALUE, "a command buffer has exactly one queue"));
    };
    let queue = queue.share()?;
    let list = properties
        .pairs(&[CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR], CL_INVALID_VALUE)?;
    let known = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
    require(list.get(CL_COMMAND_BUFFER_FLAGS_KHR).unwrap_or(0) & !known == 0, CL_INVALID_VALUE, "a flag is unknown")?;
    mutable_dispatch::asserts_fixed_groups(list.get(CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR))?;
    Ok(CommandBuffer::new(queue, list.0))
}

#[entry_point(clRetainCommandBufferKHR)]
fn retain_command_buffer(buffer: Id<CommandBuffer>) -> ApiResult<()> {
    buffer.retain()
}

#[entry_point(clReleaseCommandBufferKHR)]
fn release_command_buffer(buffer: Id<CommandBuffer>) -> ApiResult<()> {
    buffer.release()
}

#[entry_point(clFinalizeCommandBufferKHR)]
fn finalize_command_buffer(buffer: Id<CommandBuffer>) -> ApiResult<()> {
    let was_finalized = std::mem::replace(&mut buffer.get()?.recording().is_finalized, true);
    require(!was_finalized, CL_INVALID_OPERATION, "the command buffer has been finalized before")
}

#[entry_point(clEnqueueCommandBufferKHR)]
fn enqueue_command_buffer(queues: List<Id<Queue>>, buffer: Id<CommandBuffer>, schedule: Schedule) -> ApiResult<()> {
    let buffer = buffer.get()?;
    let mut recording = buffer.recording();
    require(recording.is_executable(), CL_INVALID_OPERATION, "the buffer is not finalized, or an argument is unset")?;
    let queue = match queues.items(CL_INVALID_VALUE)? {
        [] => id_of(&buffer.queue).get()?,
        [queue] => queue.get()?,
        _ => return Err(ApiError::new(CL_INVALID_VALUE, "a command buffer has exactly one queue")),
    };
    require(Arc::ptr_eq(&queue.device, &buffer.queue.device), CL_INVALID_DEVICE, "the queue is on another device")?;
    require_same_context(&queue.context, &buffer.queue.context)?;
    let replay = recording.replay()?;
    drop(recording);
    schedule.enqueue(&queue, CL_COMMAND_COMMAND_BUFFER_KHR, replay)
}

#[entry_point(clGetCommandBufferInfoKHR)]
fn get_command_buffer_info(buffer: Id<CommandBuffer>, name: cl_uint, out: InfoOut) -> ApiResult<Answered> {
    let buffer = buffer.get()?;
    match name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => out.put::<cl_uint>(1),
        CL_COMMAND_BUFFER_QUEUES_KHR => out.put(id_of(&buffer.queue)),
        CL_COMMAND_BUFFER_CONTEXT_KHR => out.put(id_of(&buffer.queue.context)),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => out.put::<cl_uint>(buffer.app_refs()),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => out.put_all::<cl_properties>(&buffer.properties),
        CL_COMMAND_BUFFER_STATE_KHR => out.put::<cl_command_buffer_state_khr>(match buffer.recording() {
            recording if recording.is_executable() => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            recording if recording.is_finalized => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
            _ => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
        }),
        _ => Err(ApiError::unknown_query(name)),
    }
}

#[entry_point(clCommandBarrierWithWaitListKHR)]
fn command_barrier(recorder: Recorder, sync: SyncPoints) -> ApiResult<()> {
    recorder.record(sync, |_| Ok(Nothing(())))
}

#[entry_point(clCommandCopyBufferKHR)]
fn command_copy_buffer(
    recorder: Recorder,
    source: Id<Memory>,
    target: Id<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    sync: SyncPoints,
) -> ApiResult<()> {
    recorder.record(sync, |context| {
        buffer_commands::copy_buffer(context, [source, target], [source_offset, target_offset], size)
    })
}

#[entry_point(clCommandCopyBufferRectKHR)]
fn command_copy_buffer_rect(
    recorder: Recorder,
    source: Id<Memory>,
    target: Id<Memory>,
    source_origin: Triple<'_>,
    target_origin: Triple<'_>,
    region: Triple<'_>,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    sync: SyncPoints,
) -> ApiResult<()> {
    let from = (source_origin, [source_row_pitch, source_slice_pitch]);
    let to = (target_origin, [target_row_pitch, target_slice_pitch]);
    recorder.record(sync, |context| buffer_commands::copy_buffer_rect(context, [source, target], [from, to], region))
}

#[entry_point(clCommandCopyBufferToImageKHR)]
fn command_copy_buffer_to_image(
    recorder: Recorder,
    buffer: Id<Memory>,
    image: Id<Memory>,
    offset: usize,
    origin: Origin,
    region: Triple<'_>,
    sync: SyncPoints,
) -> ApiResult<()> {
    recorder.record(sync, |context| {
        image_commands::copy_buffer_to_image(context, (buffer, offset), (image, origin, region))
    })
}

#[entry_point(clCommandCopyImageKHR)]
fn command_copy_image(
    recorder: Recorder,
    source: Id<Memory>,
    target: Id<Memory>,
    source_origin: Origin,
    target_origin: Origin,
    region: Triple<'_>,
    sync: SyncPoints,
) -> ApiResult<()> {
    recorder.record(sync, |context| {
        image_commands::copy_image(context, [source, target], [source_origin, target_origin], region)
    })
}

#[entry_point(clCommandCopyImageToBufferKHR)]
fn command_copy_image_to_buffer(
    recorder: Recorder,
    image: Id<Memory>,
    buffer: Id<Memory>,
    origin: Origin,
    region: Triple<'_>,
    offset: usize,
    sync: SyncPoints,
) -> ApiResult<()> {
    recorder.record(sync, |context| {
        image_commands::copy_image_to_buffer(context, (image, origin, region), (buffer, offset))
    })
}

#[entry_point(clCommandFillBufferKHR)]
fn command_fill_buffer(
    recorder: Recorder,
    buffer: Id<Memory>,
    pattern: BytesThenSize,
    offset: usize,
    size: usize,
    sync: SyncPoints,
) -> ApiResult<()> {
    recorder.record(sync, |context| buffer_commands::fill_buffer(context, buffer, &pattern, offset, size))
}

#[entry_point(clCommandFillImageKHR)]
fn command_fill_image(
    recorder: Recorder,
    image: Id<Memory>,
    color: Array<[u8; 4]>,
    origin: Origin,
    region: Triple<'_>,
    sync: SyncPoints,
) -> ApiResult<()> {
    recorder.record(sync, |context| image_commands::fill_image(context, color, (image, origin, region)))
}

#[entry_point(clCommandSVMMemcpyKHR)]
fn command_svm_memcpy(
    recorder: Recorder,
    target: HostPointer,
    source: HostPointer,
    size: usize,
    sync: SyncPoints,
) -> ApiResult<()> {
    recorder.record(sync, |context| svm::copy_shared(context, target, source, size))
}

#[entry_point(clCommandSVMMemFillKHR)]
fn command_svm_fill(
    recorder: Recorder,
    target: HostPointer,
    pattern: BytesThenSize,
    size: usize,
    sync: SyncPoints,
) -> ApiResult<()> {
    recorder.record(sync, |context| svm::fill_shared(context, target, &pattern, size))
}
