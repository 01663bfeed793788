//! What all memory objects have in common: flags, queries, unmapping and migration.

use std::sync::Arc;

use jetcl_runtime::context::Context;
use jetcl_runtime::device::Device;
use jetcl_runtime::memory::{Creation, Kind, Memory, Storage};
use jetcl_runtime::queue::Queue;
use jetcl_runtime::work::Nothing;
use opencl_sys::*;

use crate::context::require_same_context;
use crate::error::{ApiError, ApiResult, OrRefuse, require};
use crate::ffi::{Answered, HostPointer, Id, InfoOut, List, Object, UserData, entry_point, id_of, property};
use crate::queue::Schedule;

pub(crate) const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

type Destructor = Option<extern "C" fn(Id<Memory>, UserData)>;

/// What the host does to an object's contents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HostAccess {
    Read,
    Write,
}

pub(crate) fn check_flags(flags: cl_mem_flags) -> ApiResult<()> {
    let known = KERNEL_ACCESS | HOST_ACCESS | PLACEMENT | CL_MEM_KERNEL_READ_AND_WRITE;
    require(flags & !known == 0, CL_INVALID_VALUE, "a flag is unknown")?;
    let agree = (flags & KERNEL_ACCESS).count_ones() <= 1
        && (flags & HOST_ACCESS).count_ones() <= 1
        && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & PLACEMENT == CL_MEM_USE_HOST_PTR);
    require(agree, CL_INVALID_VALUE, "the flags contradict each other")
}

pub(crate) fn check_host_pointer(flags: cl_mem_flags, host: HostPointer) -> ApiResult<()> {
    let is_needed = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    require(is_needed != host.is_null(), CL_INVALID_HOST_PTR, "the flags and the host pointer disagree")
}

pub(crate) fn fits_an_allocation(bytes: usize) -> bool {
    bytes > 0 && bytes as u64 <= Device::largest_allocation()
}

pub(crate) fn new_storage(flags: cl_mem_flags, host: HostPointer, bytes: usize) -> ApiResult<Storage> {
    Ok(if flags & CL_MEM_USE_HOST_PTR != 0 { Storage::Host(host.address()) } else { Storage::allocate(bytes)? })
}

/// Describes a view of `parent`, which inherits the flags that it does not give and may not widen the access.
pub(crate) fn view_of(parent: &Memory, flags: cl_mem_flags, properties: Vec<u64>) -> ApiResult<Creation> {
    check_flags(flags)?;
    require(flags & PLACEMENT == 0, CL_INVALID_VALUE, "a view cannot say where its memory comes from")?;
    let inherit = |group: cl_mem_flags, open: cl_mem_flags, closed: cl_mem_flags| {
        let (own, inherited) = (flags & group, parent.flags & group);
        let is_allowed = [0, closed, inherited].contains(&own) || [0, open].contains(&inherited);
        require(is_allowed, CL_INVALID_VALUE, "a view cannot allow what its parent forbids")?;
        Ok::<_, ApiError>(if own == 0 { inherited } else { own })
    };
    let access = inherit(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)? | inherit(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)?;
    Ok(Creation { context: parent.context.clone(), flags: flags | access | parent.flags & PLACEMENT, properties })
}

pub(crate) fn memory_in(context: &Arc<Context>, memory: Id<Memory>) -> ApiResult<Arc<Memory>> {
    let memory = memory.share()?;
    require_same_context(context, &memory.context)?;
    Ok(memory)
}

pub(crate) fn check_host_access(memory: &Memory, access: HostAccess) -> ApiResult<()> {
    let forbidding = if access == HostAccess::Read { CL_MEM_HOST_WRITE_ONLY } else { CL_MEM_HOST_READ_ONLY };
    let is_allowed = memory.flags & (forbidding | CL_MEM_HOST_NO_ACCESS) == 0;
    require(is_allowed, CL_INVALID_OPERATION, "the object's flags forbid the host that access")
}

pub(crate) fn check_map_flags(flags: cl_map_flags) -> ApiResult<()> {
    let is_valid = flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    require(is_valid, CL_INVALID_VALUE, "those are not map flags")
}

/// Enqueues a map, which gives the object's own memory at `address`.
pub(crate) fn map(
    queue: &Arc<Queue>,
    command_type: cl_command_type,
    memory: Arc<Memory>,
    flags: cl_map_flags,
    address: usize,
    schedule: Schedule,
) -> ApiResult<usize> {
    check_map_flags(flags)?;
    if flags & CL_MAP_READ != 0 {
        check_host_access(&memory, HostAccess::Read)?;
    }
    if flags & !CL_MAP_READ != 0 {
        check_host_access(&memory, HostAccess::Write)?;
    }
    schedule.enqueue(queue, command_type, Nothing(memory.clone()))?;
    memory.note_mapped(address);
    Ok(address)
}

pub(crate) fn check_migration_flags(flags: cl_mem_migration_flags) -> ApiResult<()> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    require(flags & !known == 0, CL_INVALID_VALUE, "those are not migration flags")
}

#[entry_point(clEnqueueUnmapMemObject)]
fn enqueue_unmap(queue: Id<Queue>, memory: Id<Memory>, address: usize, schedule: Schedule) -> ApiResult<()> {
    let queue = queue.get()?;
    let memory = memory_in(&queue.context, memory)?;
    require(memory.note_unmapped(address), CL_INVALID_VALUE, "no map of the object gave that pointer")?;
    let outcome = schedule.enqueue(&queue, CL_COMMAND_UNMAP_MEM_OBJECT, Nothing(memory.clone()));
    outcome.inspect_err(|_| memory.note_mapped(address))
}

#[entry_point(clEnqueueMigrateMemObjects)]
fn enqueue_migrate(
    queue: Id<Queue>,
    objects: List<Id<Memory>>,
    flags: cl_bitfield,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let objects = objects.at_least_one()?.iter().map(|&object| memory_in(&queue.context, object));
    let objects = objects.collect::<ApiResult<Vec<_>>>()?;
    check_migration_flags(flags)?;
    schedule.enqueue(&queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, Nothing(objects))
}

#[entry_point(clRetainMemObject)]
fn retain_memory(memory: Id<Memory>) -> ApiResult<()> {
    memory.retain()
}

#[entry_point(clReleaseMemObject)]
fn release_memory(memory: Id<Memory>) -> ApiResult<()> {
    memory.release()
}

#[entry_point(clSetMemObjectDestructorCallback)]
fn set_memory_destructor_callback(id: Id<Memory>, callback: Destructor, data: UserData) -> ApiResult<()> {
    let memory = id.get()?;
    let callback = callback.or_refuse(CL_INVALID_VALUE, "the callback is NULL")?;
    memory.destructors.add(move || callback(id, data));
    Ok(())
}

#[entry_point(clGetMemObjectInfo)]
fn get_memory_info(memory: Id<Memory>, name: cl_mem_info, out: InfoOut) -> ApiResult<Answered> {
    let memory = memory.get()?;
    let uses_host = memory.flags & CL_MEM_USE_HOST_PTR != 0;
    match name {
        CL_MEM_TYPE => out.put::<cl_mem_object_type>(match &memory.kind {
            Kind::Buffer => CL_MEM_OBJECT_BUFFER,
            Kind::Image(image) => image.shape.image_type,
            Kind::Pipe(_) => CL_MEM_OBJECT_PIPE,
        }),
        CL_MEM_FLAGS => out.put::<cl_mem_flags>(memory.flags),
        CL_MEM_SIZE => out.put::<usize>(memory.size),
        CL_MEM_HOST_PTR => out.put::<usize>(if uses_host { memory.address() } else { 0 }),
        CL_MEM_MAP_COUNT => out.put(memory.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => out.put::<cl_uint>(memory.app_refs()),
        CL_MEM_CONTEXT => out.put(id_of(&memory.context)),
        CL_MEM_ASSOCIATED_MEMOBJECT => out.put(memory.parent().map_or(Id::NULL, id_of)),
        CL_MEM_OFFSET => out.put::<usize>(memory.parent().map_or(0, |parent| memory.address() - parent.address())),
        CL_MEM_USES_SVM_POINTER => {
            out.put_bool(uses_host && memory.context.shared_memory.find(memory.address()).is_some())
        }
        CL_MEM_DEVICE_ADDRESS_EXT => {
            let properties = &memory.parent().unwrap_or(&memory).properties;
            let has_address = property(properties, CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT).is_some_and(|value| value != 0);
            require(has_address, CL_INVALID_OPERATION, "the buffer was not created with a device address")?;
            out.put_all(&vec![memory.address() as cl_ulong; memory.context.devices.len()])
        }
        CL_MEM_PROPERTIES => out.put_all::<cl_mem_properties>(&memory.properties),
        _ => Err(ApiError::unknown_query(name)),
    }
}
