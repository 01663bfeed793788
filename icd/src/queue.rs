//! Command queues, the commands that only put others in order, and the tail that every `clEnqueue*` call ends in.

use std::ffi::c_void;
use std::sync::Arc;

use jetcl_runtime::context::Context;
use jetcl_runtime::device::Device;
use jetcl_runtime::event::Event;
use jetcl_runtime::queue::{Queue, Request};
use jetcl_runtime::work::{Nothing, Work};
use opencl_sys::*;
use smallvec::SmallVec;

use crate::context::{device_in, require_same_context};
use crate::error::{ApiError, ApiResult, require};
use crate::ffi::{Answered, Id, InfoOut, List, Object, Out, Properties, entry_point, id_of, property};

pub(crate) const HOST_QUEUE_FLAGS: cl_bitfield = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
/// What is reported. A queue on the device grows as it needs to.
pub(crate) const DEVICE_QUEUE_BYTES: cl_uint = 16 << 20;
const DEVICE_QUEUE_FLAGS: cl_bitfield = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

/// The parameters `num_events_in_wait_list`, `event_wait_list` and `event`.
pub(crate) struct Schedule {
    wait_for: List<Id<Event>>,
    event: Out<Id<Event>>,
    is_blocking: bool,
}

impl Schedule {
    /// # Safety
    ///
    /// As for [`List::from_c`] and [`Out::from_c`].
    pub(crate) unsafe fn from_c(count: cl_uint, wait_for: *mut c_void, event: *mut c_void) -> Schedule {
        // SAFETY: as above.
        unsafe { Schedule::new(List::from_c(count, wait_for), Out::from_c(event)) }
    }

    fn new(wait_for: List<Id<Event>>, event: Out<Id<Event>>) -> Schedule {
        Schedule { wait_for, event, is_blocking: false }
    }

    pub(crate) fn blocking(self, is_blocking: cl_bool) -> Schedule {
        Schedule { is_blocking: is_blocking != CL_FALSE, ..self }
    }

    pub(crate) fn enqueue(self, queue: &Arc<Queue>, command_type: cl_command_type, work: impl Work) -> ApiResult<()> {
        require(!queue.is_on_device(), CL_INVALID_COMMAND_QUEUE, "only kernels enqueue to a queue on the device")?;
        let wait_for = events_in(&queue.context, &self.wait_for, CL_INVALID_EVENT_WAIT_LIST)?;
        let (is_blocking, wants_event) = (self.is_blocking, self.event.is_wanted());
        if let Some(event) =
            queue.enqueue(work, &Request { command_type, wait_for: &wait_for, is_blocking, wants_event })?
        {
            self.event.set(Id::give(event));
        }
        Ok(())
    }
}

/// The events of a list, which is refused with `code` if it is malformed.
pub(crate) fn events_in(
    context: &Arc<Context>,
    list: &List<Id<Event>>,
    code: cl_int,
) -> ApiResult<SmallVec<[Arc<Event>; 4]>> {
    let mut events = SmallVec::new();
    for event in list.items(code)? {
        let event = event.share().map_err(|error| ApiError { code, ..error })?;
        require_same_context(context, event.context())?;
        events.push(event);
    }
    Ok(events)
}

#[entry_point(clCreateCommandQueue)]
fn create_queue(context: Id<Context>, device: Id<Device>, flags: cl_bitfield) -> ApiResult<Arc<Queue>> {
    let context = context.share()?;
    let device = device_in(&context, device)?;
    require(flags & !HOST_QUEUE_FLAGS == 0, CL_INVALID_VALUE, "those are not a host queue's properties")?;
    Ok(Queue::new(context, device, flags, Vec::new()))
}

#[entry_point(clCreateCommandQueueWithProperties)]
fn create_queue_with_properties(
    context: Id<Context>,
    device: Id<Device>,
    properties: Properties<u64>,
) -> ApiResult<Arc<Queue>> {
    let context = context.share()?;
    let device = device_in(&context, device)?;
    let list = properties.pairs(&[CL_QUEUE_PROPERTIES.into(), CL_QUEUE_SIZE.into()], CL_INVALID_VALUE)?;
    let flags = list.get(CL_QUEUE_PROPERTIES.into()).unwrap_or(0);
    require(flags & !(HOST_QUEUE_FLAGS | DEVICE_QUEUE_FLAGS) == 0, CL_INVALID_VALUE, "a property bit is unknown")?;
    let size = list.get(CL_QUEUE_SIZE.into());
    if flags & CL_QUEUE_ON_DEVICE == 0 {
        require(
            flags & DEVICE_QUEUE_FLAGS == 0 && size.is_none(),
            CL_INVALID_VALUE,
            "a property needs CL_QUEUE_ON_DEVICE",
        )?;
        return Ok(Queue::new(context, device, flags, list.0));
    }
    require(
        flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        CL_INVALID_VALUE,
        "a queue on the device is out of order",
    )?;
    require(size.is_none_or(|size| size <= DEVICE_QUEUE_BYTES.into()), CL_INVALID_VALUE, "the size is over the limit")?;
    let is_default = flags & CL_QUEUE_ON_DEVICE_DEFAULT != 0;
    let existing = context.default_queue(&device).filter(|queue| is_default && queue.app_refs() > 0);
    let queue = existing.unwrap_or_else(|| Queue::new(context, device, flags, list.0));
    if is_default {
        queue.context.set_default_queue(&queue);
    }
    Ok(queue)
}

#[entry_point(clSetDefaultDeviceCommandQueue)]
fn set_default_device_queue(context: Id<Context>, device: Id<Device>, queue: Id<Queue>) -> ApiResult<()> {
    let context = context.get()?;
    let (device, queue) = (device_in(&context, device)?, queue.get()?);
    let suits = queue.is_on_device() && Arc::ptr_eq(&queue.device, &device) && Arc::ptr_eq(&queue.context, &context);
    require(suits, CL_INVALID_COMMAND_QUEUE, "that is not a queue on this device in this context")?;
    context.set_default_queue(&queue);
    Ok(())
}

#[entry_point(clRetainCommandQueue)]
fn retain_queue(queue: Id<Queue>) -> ApiResult<()> {
    queue.retain()
}

#[entry_point(clReleaseCommandQueue)]
fn release_queue(queue: Id<Queue>) -> ApiResult<()> {
    queue.release()
}

#[entry_point(clGetCommandQueueInfo)]
fn get_queue_info(queue: Id<Queue>, name: cl_command_queue_info, out: InfoOut) -> ApiResult<Answered> {
    let queue = queue.get()?;
    match name {
        CL_QUEUE_CONTEXT => out.put(id_of(&queue.context)),
        CL_QUEUE_DEVICE => out.put(id_of(&queue.device)),
        CL_QUEUE_REFERENCE_COUNT => out.put::<cl_uint>(queue.app_refs()),
        CL_QUEUE_PROPERTIES => out.put::<cl_command_queue_properties>(queue.flags()),
        CL_QUEUE_PROPERTIES_ARRAY => out.put_all::<cl_queue_properties>(&queue.properties),
        CL_QUEUE_SIZE if queue.is_on_device() => out
            .put(property(&queue.properties, CL_QUEUE_SIZE.into()).map_or(DEVICE_QUEUE_BYTES, |size| size as cl_uint)),
        CL_QUEUE_SIZE => Err(ApiError::new(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size")),
        CL_QUEUE_DEVICE_DEFAULT => out.put(queue.context.default_queue(&queue.device).as_ref().map_or(Id::NULL, id_of)),
        _ => Err(ApiError::unknown_query(name)),
    }
}

#[entry_point(clSetCommandQueueProperty)]
fn set_queue_property(queue: Id<Queue>, flags: cl_bitfield, enable: cl_bool, old: Out<cl_bitfield>) -> ApiResult<()> {
    let queue = queue.get()?;
    require(flags & !HOST_QUEUE_FLAGS == 0, CL_INVALID_VALUE, "those are not a host queue's properties")?;
    old.set(queue.flags());
    queue.set_flags(if enable == CL_FALSE { queue.flags() & !flags } else { queue.flags() | flags });
    Ok(())
}

#[entry_point(clFlush)]
fn flush(queue: Id<Queue>) -> ApiResult<()> {
    queue.get().map(drop)
}

#[entry_point(clFinish)]
fn finish(queue: Id<Queue>) -> ApiResult<()> {
    queue.get()?.finish();
    Ok(())
}

#[entry_point(clEnqueueMarkerWithWaitList)]
fn enqueue_marker_with_wait_list(queue: Id<Queue>, schedule: Schedule) -> ApiResult<()> {
    schedule.enqueue(&*queue.get()?, CL_COMMAND_MARKER, Nothing(()))
}

#[entry_point(clEnqueueBarrierWithWaitList)]
fn enqueue_barrier_with_wait_list(queue: Id<Queue>, schedule: Schedule) -> ApiResult<()> {
    schedule.enqueue(&*queue.get()?, CL_COMMAND_BARRIER, Nothing(()))
}

#[entry_point(clEnqueueMarker)]
fn enqueue_marker(queue: Id<Queue>, event: Out<Id<Event>>) -> ApiResult<()> {
    queue.get()?;
    require(event.is_wanted(), CL_INVALID_VALUE, "event is NULL")?;
    enqueue_marker_with_wait_list(queue, Schedule::new(List::EMPTY, event))
}

#[entry_point(clEnqueueBarrier)]
fn enqueue_barrier(queue: Id<Queue>) -> ApiResult<()> {
    enqueue_barrier_with_wait_list(queue, Schedule::new(List::EMPTY, Out::NULL))
}

#[entry_point(clEnqueueWaitForEvents)]
fn enqueue_wait_for_events(queue: Id<Queue>, events: List<Id<Event>>) -> ApiResult<()> {
    let context = &queue.get()?.context;
    events.at_least_one()?;
    events_in(context, &events, CL_INVALID_EVENT)?;
    enqueue_barrier_with_wait_list(queue, Schedule::new(events, Out::NULL))
}
