//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

use jetcl_jit::Backend;
use jetcl_runtime::context::{Context, Listener};
use jetcl_runtime::device::Device;
use jetcl_runtime::settings::usable_backend;
use opencl_sys::*;

use crate::device::device_of_type;
use crate::error::{ApiError, ApiResult, OrRefuse, require};
use crate::ffi::{Answered, Id, InfoOut, List, Object, Properties, Text, UserData, entry_point, id_of};
use crate::platform::platform_id;

/// Does for one context what `JETCL_BACKEND` does for all, so that a process can compare the back ends.
const CL_CONTEXT_BACKEND_JET: cl_context_properties = 0x4a45_5401;

type Notify = Option<extern "C" fn(*const c_char, *const c_void, usize, UserData)>;
type Destructor = Option<extern "C" fn(Id<Context>, UserData)>;

pub(crate) fn require_same_context(one: &Arc<Context>, other: &Arc<Context>) -> ApiResult<()> {
    require(Arc::ptr_eq(one, other), CL_INVALID_CONTEXT, "the objects belong to different contexts")
}

/// A device that the context can use.
pub(crate) fn device_in(context: &Context, device: Id<Device>) -> ApiResult<Arc<Device>> {
    let device = device.share()?;
    require(context.has_device(&device), CL_INVALID_DEVICE, "the device is not one of the context's")?;
    Ok(device)
}

pub(crate) fn put_devices(out: InfoOut, devices: &[Arc<Device>]) -> ApiResult<Answered> {
    out.put_all(&devices.iter().map(id_of).collect::<Vec<_>>())
}

#[entry_point(clCreateContext)]
fn create_context(
    properties: Properties<isize>,
    devices: List<Id<Device>>,
    notify: Notify,
    data: UserData,
) -> ApiResult<Arc<Context>> {
    let ((properties, backend), listener) = (read_properties(&properties)?, listener(notify, data)?);
    let mut distinct: Vec<Arc<Device>> = Vec::new();
    for device in devices.at_least_one()? {
        let device = device.share()?;
        if !distinct.iter().any(|known| Arc::ptr_eq(known, &device)) {
            distinct.push(device);
        }
    }
    Ok(Context::new(distinct, properties, backend, listener))
}

#[entry_point(clCreateContextFromType)]
fn create_context_from_type(
    properties: Properties<isize>,
    device_type: cl_device_type,
    notify: Notify,
    data: UserData,
) -> ApiResult<Arc<Context>> {
    let ((properties, backend), listener) = (read_properties(&properties)?, listener(notify, data)?);
    Ok(Context::new(vec![device_of_type(device_type)?.clone()], properties, backend, listener))
}

fn read_properties(properties: &Properties<isize>) -> ApiResult<(Vec<isize>, Option<Backend>)> {
    let known = [CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC, CL_CONTEXT_BACKEND_JET];
    let list = properties.pairs(&known, CL_INVALID_PROPERTY)?;
    let is_ours = list.get(CL_CONTEXT_PLATFORM).is_none_or(|platform| platform as usize == platform_id().address());
    require(is_ours, CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not this platform")?;
    let is_boolean = matches!(list.get(CL_CONTEXT_INTEROP_USER_SYNC), None | Some(0 | 1));
    require(is_boolean, CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not a boolean")?;
    let backend = list.get(CL_CONTEXT_BACKEND_JET).map(|name| {
        // SAFETY: this property's value is a string.
        let name = unsafe { Text::from_c(name as *const c_char) };
        usable_backend(name.text(CL_INVALID_PROPERTY)?).or_refuse(CL_INVALID_PROPERTY, "this CPU runs no such back end")
    });
    Ok((list.0, backend.transpose()?))
}

fn listener(notify: Notify, data: UserData) -> ApiResult<Option<Listener>> {
    data.require_callback(notify.is_some())?;
    Ok(notify.map(|notify| -> Listener {
        Box::new(move |message| notify(CString::new(message).unwrap_or_default().as_ptr(), std::ptr::null(), 0, data))
    }))
}

#[entry_point(clRetainContext)]
fn retain_context(context: Id<Context>) -> ApiResult<()> {
    context.retain()
}

#[entry_point(clReleaseContext)]
fn release_context(context: Id<Context>) -> ApiResult<()> {
    context.release()
}

#[entry_point(clGetContextInfo)]
fn get_context_info(context: Id<Context>, name: cl_context_info, out: InfoOut) -> ApiResult<Answered> {
    let context = context.get()?;
    match name {
        CL_CONTEXT_REFERENCE_COUNT => out.put::<cl_uint>(context.app_refs()),
        CL_CONTEXT_NUM_DEVICES => out.put(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => put_devices(out, &context.devices),
        CL_CONTEXT_PROPERTIES => out.put_all::<cl_context_properties>(&context.properties),
        _ => Err(ApiError::unknown_query(name)),
    }
}

#[entry_point(clSetContextDestructorCallback)]
fn set_context_destructor_callback(id: Id<Context>, callback: Destructor, data: UserData) -> ApiResult<()> {
    let context = id.get()?;
    let callback = callback.or_refuse(CL_INVALID_VALUE, "the callback is NULL")?;
    context.destructors.add(move || callback(id, data));
    Ok(())
}
