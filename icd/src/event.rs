//! Events.

use std::sync::Arc;

use jetcl_runtime::context::Context;
use jetcl_runtime::event::Event;
use opencl_sys::*;

use crate::error::{ApiError, ApiResult, OrRefuse, require};
use crate::ffi::{Answered, Id, InfoOut, List, Object, UserData, entry_point, id_of};
use crate::queue::events_in;

type Notify = Option<extern "C" fn(Id<Event>, cl_int, UserData)>;

#[entry_point(clCreateUserEvent)]
fn create_user_event(context: Id<Context>) -> ApiResult<Arc<Event>> {
    Ok(Event::new_user(context.share()?))
}

#[entry_point(clSetUserEventStatus)]
fn set_user_event_status(event: Id<Event>, status: cl_int) -> ApiResult<()> {
    // A callback may release the application's last reference.
    let event = event.share()?;
    require(event.queue().is_none(), CL_INVALID_EVENT, "that is not a user event")?;
    require(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status is neither CL_COMPLETE nor negative")?;
    require(event.set_by_user(status), CL_INVALID_OPERATION, "the status has been set before")
}

#[entry_point(clRetainEvent)]
fn retain_event(event: Id<Event>) -> ApiResult<()> {
    event.retain()
}

#[entry_point(clReleaseEvent)]
fn release_event(event: Id<Event>) -> ApiResult<()> {
    event.release()
}

#[entry_point(clWaitForEvents)]
fn wait_for_events(events: List<Id<Event>>) -> ApiResult<()> {
    let first = events.at_least_one()?[0].get()?;
    let events = events_in(first.context(), &events, CL_INVALID_EVENT)?;
    let failures = events.iter().filter(|event| event.wait() < 0).count();
    require(failures == 0, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event has failed")
}

#[entry_point(clGetEventInfo)]
fn get_event_info(event: Id<Event>, name: cl_event_info, out: InfoOut) -> ApiResult<Answered> {
    let event = event.get()?;
    match name {
        CL_EVENT_COMMAND_QUEUE => out.put(event.queue().map_or(Id::NULL, id_of)),
        CL_EVENT_CONTEXT => out.put(id_of(event.context())),
        CL_EVENT_COMMAND_TYPE => out.put::<cl_command_type>(event.command_type),
        CL_EVENT_COMMAND_EXECUTION_STATUS => out.put::<cl_int>(event.status()),
        CL_EVENT_REFERENCE_COUNT => out.put::<cl_uint>(event.app_refs()),
        _ => Err(ApiError::unknown_query(name)),
    }
}

#[entry_point(clGetEventProfilingInfo)]
fn get_event_profiling_info(event: Id<Event>, name: cl_profiling_info, out: InfoOut) -> ApiResult<Answered> {
    let event = event.get()?;
    let status = match name {
        CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
        CL_PROFILING_COMMAND_START => CL_RUNNING,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
        _ => return Err(ApiError::unknown_query(name)),
    };
    let reason = "the command is not complete, or its queue does not profile";
    out.put::<cl_ulong>(event.time_of(status).or_refuse(CL_PROFILING_INFO_NOT_AVAILABLE, reason)?)
}

#[entry_point(clSetEventCallback)]
fn set_event_callback(event: Id<Event>, status: cl_int, notify: Notify, data: UserData) -> ApiResult<()> {
    let event = event.share()?;
    let notify = notify.or_refuse(CL_INVALID_VALUE, "the callback is NULL")?;
    require((CL_COMPLETE..=CL_SUBMITTED).contains(&status), CL_INVALID_VALUE, "that status has no callbacks")?;
    event.on_status(status, Box::new(move |event, status| notify(id_of(event), status, data)));
    Ok(())
}
