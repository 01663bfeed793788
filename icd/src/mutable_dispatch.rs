//! Launches in command buffers, and changing them as `cl_khr_command_buffer_mutable_dispatch` allows.

use std::ffi::c_void;
use std::sync::Arc;

use jetcl_runtime::command_buffer::{Command, CommandBuffer, Plan, RecordedLaunch};
use jetcl_runtime::handle::Handle;
use jetcl_runtime::kernel::Kernel;
use opencl_sys::*;

use crate::command_buffer::{Recorder, SyncPoints};
use crate::error::{ApiError, ApiResult, OrRefuse, require};
use crate::ffi::{Answered, Array, Id, InfoOut, List, SizeThenBytes, entry_point, id_of, property};
use crate::kernel::{set_address, set_argument, set_exec_info};
use crate::launch::{check_kernel, check_range, read_sizes};

pub(crate) const UPDATABLE_FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// `opencl-sys` has another number for it than Khronos's headers do.
pub(crate) const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: cl_properties = 0x12b7;

/// A `cl_mutable_dispatch_config_khr`.
#[repr(C)]
pub(crate) struct Config {
    command: Id<RecordedLaunch>,
    /// Of arguments, of arguments in shared memory, and of execution settings.
    counts: [cl_uint; 3],
    dimensions: cl_uint,
    lists: [*mut c_void; 3],
    /// The offset, the global size and the local size.
    sizes: [Array<usize>; 3],
}

/// A `cl_mutable_dispatch_arg_khr` or a `cl_mutable_dispatch_exec_info_khr`.
#[repr(C)]
struct Setting {
    which: cl_uint,
    size: usize,
    value: *mut c_void,
}

/// Reads the value of a property that holds assertions.
pub(crate) fn asserts_fixed_groups(value: Option<u64>) -> ApiResult<bool> {
    let value = value.unwrap_or(0);
    require(
        value & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR == 0,
        CL_INVALID_VALUE,
        "an assertion is unknown",
    )?;
    Ok(value != 0)
}

fn updatable_fields(properties: &[u64]) -> cl_mutable_dispatch_fields_khr {
    property(properties, CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR).unwrap_or(UPDATABLE_FIELDS)
}

fn is_mutable(buffer: &CommandBuffer) -> bool {
    property(&buffer.properties, CL_COMMAND_BUFFER_FLAGS_KHR).unwrap_or(0) & CL_COMMAND_BUFFER_MUTABLE_KHR != 0
}

#[entry_point(clCommandNDRangeKernelKHR)]
fn command_nd_range(
    recorder: Recorder,
    kernel: Id<Kernel>,
    dimensions: cl_uint,
    offset: Array<usize>,
    global: Array<usize>,
    local: Array<usize>,
    sync: SyncPoints,
) -> ApiResult<()> {
    let (buffer, original) = (recorder.open()?, kernel.share()?);
    check_kernel(&buffer.queue, &original)?;
    let list = recorder
        .properties
        .pairs(&[CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR], CL_INVALID_VALUE)?;
    let fields = updatable_fields(&list.0);
    require(fields & !UPDATABLE_FIELDS == 0, CL_INVALID_VALUE, "a field is unknown")?;
    let needs_local = asserts_fixed_groups(list.get(CL_MUTABLE_DISPATCH_ASSERTS_KHR))?
        | asserts_fixed_groups(property(&buffer.properties, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR))?;
    require(!(needs_local && local.is_null()), CL_INVALID_VALUE, "an assertion about work-groups needs a local size")?;
    // SAFETY: these are the call's own arguments.
    let range = check_range(&original, dimensions, unsafe { read_sizes(dimensions, [&offset, &global, &local]) }?)?;
    let can_wait = is_mutable(&buffer) && fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
    require(can_wait || original.arguments().are_all_set(), CL_INVALID_KERNEL_ARGS, "an argument has not been set")?;

    let plan = Plan::new(original.duplicate(), range)?.into();
    let launch = Arc::new(RecordedLaunch {
        handle: Handle::default(),
        buffer: Arc::downgrade(&buffer),
        original,
        properties: list.0,
        plan,
    });
    sync.add(&buffer, Command::Launch(launch.clone()))?;
    sync.mutable_handle.set(id_of(&launch));
    Ok(())
}

/// Makes every change or none.
#[entry_point(clUpdateMutableCommandsKHR)]
fn update_mutable_commands(
    buffer: Id<CommandBuffer>,
    types: List<cl_uint>,
    configs: Array<Option<&Config>>,
) -> ApiResult<()> {
    let buffer = buffer.get()?;
    require(
        buffer.recording().is_finalized && is_mutable(&buffer),
        CL_INVALID_OPERATION,
        "the buffer is not finalized, or not mutable",
    )?;
    let types = types.items(CL_INVALID_VALUE)?;
    require(types.is_empty() == configs.is_null(), CL_INVALID_VALUE, "the count and the configurations disagree")?;
    require(
        types.iter().all(|&it| it == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR),
        CL_INVALID_VALUE,
        "a type of configuration is unknown",
    )?;

    let mut changes: Vec<(Arc<RecordedLaunch>, Plan)> = Vec::new();
    // SAFETY: each type has a configuration.
    for config in unsafe { configs.read(types.len()) }.unwrap_or_default() {
        let config = config.or_refuse(CL_INVALID_VALUE, "a configuration is NULL")?;
        let launch = config.command.share()?;
        require(
            launch.buffer.as_ptr() == Arc::as_ptr(&buffer),
            CL_INVALID_MUTABLE_COMMAND_KHR,
            "the command is in another buffer",
        )?;
        let fields = updatable_fields(&launch.properties);
        let plan = match changes.iter().rfind(|(changed, _)| Arc::ptr_eq(changed, &launch)) {
            Some((_, plan)) => config.apply(plan, fields),
            None => config.apply(&launch.plan.lock(), fields),
        };
        changes.push((launch, plan?));
    }
    let mut recording = buffer.recording();
    let _replaced: Vec<Plan> = changes.into_iter().map(|(launch, plan)| recording.update(&launch, plan)).collect();
    drop(recording);
    Ok(())
}

impl Config {
    fn apply(&self, old: &Plan, fields: cl_mutable_dispatch_fields_khr) -> ApiResult<Plan> {
        let changed = [
            (!self.sizes[0].is_null(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR),
            (!self.sizes[1].is_null(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR),
            (!self.sizes[2].is_null(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR),
            (self.counts[0] > 0 || self.counts[1] > 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR),
            (self.counts[2] > 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR),
        ];
        let is_allowed = changed.iter().all(|&(is_changed, field)| !is_changed || fields & field != 0);
        require(is_allowed, CL_INVALID_OPERATION, "a field was not recorded as updatable")?;
        let dimensions = old.range.dimensions;
        require([0, dimensions].contains(&self.dimensions), CL_INVALID_OPERATION, "work_dim cannot be changed")?;

        let kernel = old.kernel.duplicate();
        // SAFETY: the lists have their counts, and the sizes the command's dimensions.
        let ([arguments, addresses, settings], [offset, global, local]) = unsafe {
            let lists = [0, 1, 2].map(|index| List::<Setting>::from_c(self.counts[index], self.lists[index]));
            (lists, read_sizes(dimensions, self.sizes.each_ref())?)
        };
        arguments.items(CL_INVALID_VALUE)?.iter().try_for_each(|it| set_argument(&kernel, it.which, &it.bytes()))?;
        addresses
            .items(CL_INVALID_VALUE)?
            .iter()
            .try_for_each(|it| set_address(&kernel, it.which, it.value as usize))?;
        settings.items(CL_INVALID_VALUE)?.iter().try_for_each(|it| set_exec_info(&kernel, it.which, &it.bytes()))?;
        let sizes = [offset.or(Some(old.range.offset)), global.or(Some(old.range.global)), local.or(old.range.local)];
        let range = check_range(&kernel, dimensions, sizes)?;
        Ok(Plan::new(kernel, range)?)
    }
}

impl Setting {
    fn bytes(&self) -> SizeThenBytes {
        // SAFETY: the application filled in the structure as it would the call that it stands for.
        unsafe { SizeThenBytes::from_c(self.size, self.value) }
    }
}

#[entry_point(clGetMutableCommandInfoKHR)]
fn get_mutable_command_info(launch: Id<RecordedLaunch>, name: cl_uint, out: InfoOut) -> ApiResult<Answered> {
    let launch = launch.get()?;
    let buffer = launch.buffer.upgrade().or_refuse(CL_INVALID_MUTABLE_COMMAND_KHR, "its buffer has been released")?;
    let range = launch.plan.lock().range;
    let put_sizes =
        |out: InfoOut, sizes: [u64; 3]| out.put_all(&sizes.map(|size| size as usize)[..range.dimensions as usize]);
    match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => out.put(id_of(&buffer.queue)),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => out.put(id_of(&buffer)),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => out.put::<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => out.put_all::<cl_properties>(&launch.properties),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => out.put(id_of(&launch.original)),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => out.put::<cl_uint>(range.dimensions),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => put_sizes(out, range.offset),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => put_sizes(out, range.global),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => put_sizes(out, range.local.unwrap_or_default()),
        _ => Err(ApiError::unknown_query(name)),
    }
}
