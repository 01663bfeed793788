//! Finding the device, splitting it, and its timers.

use std::sync::Arc;

use jetcl_runtime::device::{Device, Domain, Origin, Part};
use jetcl_runtime::system::now;
use opencl_sys::*;

use crate::error::{ApiError, ApiResult, OrRefuse, require};
use crate::ffi::{Id, Out, OutList, Properties, entry_point, id_of};
use crate::platform::{Platform, check_platform};

/// Outermost first.
const DOMAINS: [(cl_device_affinity_domain, Domain); 5] = [
    (CL_DEVICE_AFFINITY_DOMAIN_NUMA, Domain::Node),
    (CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, Domain::Cache { level: 4 }),
    (CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, Domain::Cache { level: 3 }),
    (CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, Domain::Cache { level: 2 }),
    (CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE, Domain::Cache { level: 1 }),
];

pub(crate) fn device_of_type(device_type: cl_device_type) -> ApiResult<&'static Arc<Device>> {
    let ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU;
    let known = ours | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    let is_valid = device_type == CL_DEVICE_TYPE_ALL || device_type != 0 && device_type & !known == 0;
    require(is_valid, CL_INVALID_DEVICE_TYPE, "that is not a device type")?;
    require(device_type & ours != 0, CL_DEVICE_NOT_FOUND, "the only device is a CPU")?;
    Ok(Device::root())
}

/// The domains that a device can be split along.
pub(crate) fn affinity_domains(device: &Device) -> cl_device_affinity_domain {
    let possible = DOMAINS.iter().filter(|(_, domain)| device.split_by_domain(*domain).is_some());
    possible.fold(0, |all, (bit, _)| all | bit | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)
}

#[entry_point(clGetDeviceIDs)]
fn get_device_ids(platform: Id<Platform>, device_type: cl_device_type, out: OutList<Id<Device>>) -> ApiResult<()> {
    check_platform(platform)?;
    out.require_wanted()?;
    let device = device_of_type(device_type);
    out.put_some(device.iter().map(|device| id_of(device)));
    device.map(drop)
}

#[entry_point(clCreateSubDevices)]
fn create_sub_devices(device: Id<Device>, properties: Properties<isize>, out: OutList<Id<Device>>) -> ApiResult<()> {
    let device = device.share()?;
    require(!properties.is_null(), CL_INVALID_VALUE, "properties is NULL")?;
    // SAFETY: a list has a first word, and whatever follows it ends in 0.
    let word = |index| unsafe { properties.word(index) };
    let (parts, mut properties) = match word(0) {
        CL_DEVICE_PARTITION_EQUALLY => split_equally(&device, word(1))?,
        CL_DEVICE_PARTITION_BY_COUNTS => split_by_counts(&device, (1..).map(word).take_while(|&count| count != 0))?,
        CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => split_by_domain(&device, word(1) as cl_device_affinity_domain)?,
        _ => return Err(ApiError::new(CL_INVALID_VALUE, "that is not a way to partition a device")),
    };
    properties.push(0);
    let origin = || Some(Origin { parent: device.clone(), properties: properties.clone() });
    out.put_all(parts.into_iter().map(|part| Id::give(Device::new(part, origin()))))
}

/// The parts, and the properties that they report.
type Split = (Vec<Part>, Vec<isize>);

fn split_equally(device: &Device, each: isize) -> ApiResult<Split> {
    require(each > 0 && device.compute_units > 1, CL_INVALID_VALUE, "a part needs a compute unit, of two or more")?;
    let counts = vec![each as usize; device.compute_units / each as usize];
    require(each as usize <= device.compute_units, CL_INVALID_DEVICE_PARTITION_COUNT, "the count does not fit")?;
    require((each as usize) < device.compute_units, CL_DEVICE_PARTITION_FAILED, "a part must be less than the whole")?;
    Ok((device.split_by_counts(&counts), vec![CL_DEVICE_PARTITION_EQUALLY, each]))
}

fn split_by_counts(device: &Device, given: impl Iterator<Item = isize>) -> ApiResult<Split> {
    require(device.compute_units > 1, CL_INVALID_VALUE, "a device with one compute unit cannot be partitioned")?;
    let given: Vec<isize> = given.take(device.compute_units + 1).collect();
    let counts: Vec<usize> = given.iter().map(|&count| count as usize).collect();
    let total = counts.iter().fold(0, |total: usize, &count| total.saturating_add(count));
    require((1..=device.compute_units).contains(&total), CL_INVALID_DEVICE_PARTITION_COUNT, "the counts do not fit")?;
    Ok((device.split_by_counts(&counts), [&[CL_DEVICE_PARTITION_BY_COUNTS], &given[..], &[0]].concat()))
}

fn split_by_domain(device: &Device, wanted: cl_device_affinity_domain) -> ApiResult<Split> {
    let mut domains =
        DOMAINS.iter().filter(|(bit, _)| [*bit, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE].contains(&wanted));
    let properties = |bit| vec![CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, bit as isize];
    let split = domains.find_map(|&(bit, domain)| Some((device.split_by_domain(domain)?, properties(bit))));
    split.or_refuse(CL_INVALID_VALUE, "the device cannot be partitioned along that domain")
}

#[entry_point(clRetainDevice)]
fn retain_device(device: Id<Device>) -> ApiResult<()> {
    if device.get()?.origin.is_some() { device.retain() } else { Ok(()) }
}

#[entry_point(clReleaseDevice)]
fn release_device(device: Id<Device>) -> ApiResult<()> {
    if device.get()?.origin.is_some() { device.release() } else { Ok(()) }
}

#[entry_point(clGetDeviceAndHostTimer)]
fn get_device_and_host_timer(device: Id<Device>, on_device: Out<cl_ulong>, on_host: Out<cl_ulong>) -> ApiResult<()> {
    device.get()?;
    require(on_device.is_wanted() && on_host.is_wanted(), CL_INVALID_VALUE, "a timestamp is NULL")?;
    let time = now();
    on_device.set(time);
    on_host.set(time);
    Ok(())
}

#[entry_point(clGetHostTimer)]
fn get_host_timer(device: Id<Device>, on_host: Out<cl_ulong>) -> ApiResult<()> {
    device.get()?;
    require(on_host.is_wanted(), CL_INVALID_VALUE, "the timestamp is NULL")?;
    on_host.set(now());
    Ok(())
}
