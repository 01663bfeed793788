//! The platform, and what it tells loaders.

use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};

use jetcl_runtime::device::Device;
use jetcl_runtime::handle::Handle;
use jetcl_stdlib::{DEVICE_VERSION, EXTENSIONS, Named, Version};
use opencl_sys::*;

use crate::dispatch;
use crate::error::{ApiError, ApiResult, OrRefuse};
use crate::ffi::{Answered, Id, InfoOut, OutList, Text, entry_point, id_of, initialize};

pub(crate) const NAME: &str = "JetCL";
pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub(crate) struct Platform {
    pub(crate) handle: Handle,
}

static PLATFORM: LazyLock<Arc<Platform>> = LazyLock::new(|| Arc::new(Platform { handle: Handle::default() }));

pub(crate) fn platform_id() -> Id<Platform> {
    id_of(&PLATFORM)
}

/// A null platform means this one.
pub(crate) fn check_platform(platform: Id<Platform>) -> ApiResult<()> {
    if platform.is_null() { Ok(()) } else { platform.get().map(drop) }
}

pub(crate) fn version_text() -> String {
    format!("OpenCL {}.{} {NAME} {RELEASE}", DEVICE_VERSION.0, DEVICE_VERSION.1)
}

pub(crate) fn packed(Version(major, minor, patch): Version) -> cl_version {
    make_version(major, minor, patch)
}

pub(crate) fn put_names(out: InfoOut, list: &[Named]) -> ApiResult<Answered> {
    out.put_text(list.iter().map(|named| named.name).collect::<Vec<_>>().join(" "))
}

pub(crate) fn put_names_with_versions(out: InfoOut, list: &[Named]) -> ApiResult<Answered> {
    let entry = |named: &Named| {
        let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
        name[..named.name.len()].copy_from_slice(named.name.as_bytes());
        cl_name_version { version: packed(named.version), name }
    };
    out.put_all(&list.iter().map(entry).collect::<Vec<_>>())
}

#[entry_point(clGetPlatformIDs)]
fn get_platform_ids(out: OutList<Id<Platform>>) -> ApiResult<()> {
    out.require_wanted()?;
    out.put_all([platform_id()].into_iter())
}

#[entry_point(clIcdGetPlatformIDsKHR)]
fn icd_get_platform_ids(out: OutList<Id<Platform>>) -> ApiResult<()> {
    get_platform_ids(out)
}

#[entry_point(clGetPlatformInfo)]
fn get_platform_info(platform: Id<Platform>, name: cl_platform_info, out: InfoOut) -> ApiResult<Answered> {
    check_platform(platform)?;
    match name {
        CL_PLATFORM_PROFILE => out.put_text("FULL_PROFILE"),
        CL_PLATFORM_VERSION => out.put_text(version_text()),
        CL_PLATFORM_NUMERIC_VERSION => out.put::<cl_version>(packed(DEVICE_VERSION)),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => out.put_text(NAME),
        CL_PLATFORM_EXTENSIONS => put_names(out, EXTENSIONS),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => put_names_with_versions(out, EXTENSIONS),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => out.put::<cl_ulong>(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => out.put_text("JET"),
        _ => Err(ApiError::unknown_query(name)),
    }
}

/// Core functions are found too, which is how some loaders look for `clGetPlatformInfo`.
#[entry_point(clGetExtensionFunctionAddress, no_errcode)]
fn get_extension_function_address(name: Text) -> ApiResult<usize> {
    dispatch::find(name.text(CL_INVALID_VALUE)?).or_refuse(CL_INVALID_VALUE, "there is no such function")
}

#[entry_point(clGetExtensionFunctionAddressForPlatform, no_errcode)]
fn get_extension_function_address_for_platform(platform: Id<Platform>, name: Text) -> ApiResult<usize> {
    platform.get()?;
    get_extension_function_address(name)
}

/// A loader asks for every function that it knows of, so a miss is no refusal.
#[entry_point(clIcdGetFunctionAddressForPlatformKHR, no_errcode)]
fn icd_get_function_address(platform: Id<Platform>, name: Text) -> ApiResult<usize> {
    platform.get()?;
    Ok(dispatch::find(name.text(CL_INVALID_VALUE)?).unwrap_or(0))
}

#[entry_point(clIcdSetPlatformDispatchDataKHR)]
fn icd_set_platform_dispatch_data(platform: Id<Platform>, data: usize) -> ApiResult<()> {
    let platform = platform.get()?;
    dispatch::LOADER_DATA.store(data, Ordering::Relaxed);
    initialize(&**platform);
    initialize(&**Device::root());
    Ok(())
}

#[entry_point(clUnloadCompiler)]
fn unload_compiler() -> ApiResult<()> {
    Ok(())
}

#[entry_point(clUnloadPlatformCompiler)]
fn unload_platform_compiler(platform: Id<Platform>) -> ApiResult<()> {
    platform.get().map(drop)
}
