//! Intel's extensions, for which Khronos has no tests. `JETCL_LIBRARY` runs these on Intel's own runtime too.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, Event, Grid, Kernel, Session, call, query};

use crate::support::{ADD, MANY, extension, kernel, session};

const KINDS: [cl_uint; 3] = [CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_SHARED_INTEL];

/// Unified shared memory's calls, with the arguments that the tests vary.
struct Unified(Session);

impl Unified {
    fn allocate_with(&self, kind: cl_uint, properties: &[u64], size: usize, align: u32) -> Result<*mut c_void, cl_int> {
        let (session, properties, mut code) = (&self.0, properties.as_ptr(), 1);
        let (context, device) = (session.context.raw(), session.driver.device);
        let memory = unsafe {
            match kind {
                CL_MEM_TYPE_HOST_INTEL => {
                    extension!(session, clHostMemAllocINTEL: clHostMemAllocINTEL_t(context, properties, size, align, &mut code))
                }
                CL_MEM_TYPE_DEVICE_INTEL => {
                    extension!(session, clDeviceMemAllocINTEL: clDeviceMemAllocINTEL_t(context, device, properties, size, align, &mut code))
                }
                _ => {
                    extension!(session, clSharedMemAllocINTEL: clSharedMemAllocINTEL_t(context, device, properties, size, align, &mut code))
                }
            }
        };
        assert_eq!(memory.is_null(), code != CL_SUCCESS);
        if code == CL_SUCCESS { Ok(memory) } else { Err(code) }
    }

    fn allocate(&self, kind: cl_uint, size: usize) -> *mut c_void {
        self.allocate_with(kind, &[0], size, 0).unwrap()
    }

    /// The type, start, size, device and flags.
    fn describe(&self, memory: *const c_void) -> [usize; 5] {
        let (context, flags) = (self.0.context.raw(), CL_MEM_ALLOC_FLAGS_INTEL as cl_uint);
        [CL_MEM_ALLOC_TYPE_INTEL, CL_MEM_ALLOC_BASE_PTR_INTEL, CL_MEM_ALLOC_SIZE_INTEL, CL_MEM_ALLOC_DEVICE_INTEL, flags]
            .map(|name| unsafe {
                let mut answer = 0usize;
                let code = extension!(self.0, clGetMemAllocInfoINTEL: clGetMemAllocInfoINTEL_t(context, memory, name, 8, (&raw mut answer).cast(), null_mut()));
                assert_eq!(code, CL_SUCCESS);
                answer
            })
    }

    fn free(&self, memory: *mut c_void) -> cl_int {
        unsafe { extension!(self.0, clMemBlockingFreeINTEL: clMemBlockingFreeINTEL_t(self.0.context.raw(), memory)) }
    }

    fn bind(&self, kernel: &Kernel, index: cl_uint, memory: *const c_void) -> cl_int {
        unsafe {
            extension!(self.0, clSetKernelArgMemPointerINTEL: clSetKernelArgMemPointerINTEL_t(kernel.object.raw(), index, memory))
        }
    }

    /// Waits for a command, and gives its type.
    fn run(&self, enqueue: impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int) -> Result<cl_command_type, cl_int> {
        let (driver, mut raw) = (self.0.driver, null_mut());
        match enqueue(self.0.queue.raw(), &mut raw) {
            CL_SUCCESS => unsafe {
                let event = Event::new(driver, raw);
                event.wait().unwrap();
                Ok(query!(driver, clGetEventInfo(raw, CL_EVENT_COMMAND_TYPE)).unwrap()[0])
            },
            code => Err(code),
        }
    }

    fn fill(&self, memory: *mut c_void, pattern: &[u8], size: usize) -> Result<cl_command_type, cl_int> {
        self.run(|queue, event| unsafe {
            extension!(self.0, clEnqueueMemFillINTEL: clEnqueueMemFillINTEL_t(queue, memory, pattern.as_ptr().cast(), pattern.len(), size, 0, null(), event))
        })
    }

    fn copy(&self, target: *mut c_void, source: *const c_void, size: usize) -> Result<cl_command_type, cl_int> {
        self.run(|queue, event| unsafe {
            extension!(self.0, clEnqueueMemcpyINTEL: clEnqueueMemcpyINTEL_t(queue, CL_FALSE, target, source, size, 0, null(), event))
        })
    }

    fn read(&self, memory: *const c_void, count: usize) -> Vec<i32> {
        let mut found = vec![0; count];
        assert_eq!(self.copy(found.as_mut_ptr().cast(), memory, 4 * count), Ok(CL_COMMAND_MEMCPY_INTEL));
        found
    }
}

#[test]
fn every_kind_of_memory_may_be_used_atomically_and_concurrently() {
    let driver = session().driver;
    for name in CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL {
        assert_eq!(driver.device_info::<u64>(name).unwrap(), [0b1111], "{name:#x}");
    }
}

#[test]
fn an_allocation_is_described_from_any_address_in_it_until_it_is_freed() {
    let unified = Unified(session());
    let (flags, unknown) = (CL_MEM_ALLOC_WRITE_COMBINED_INTEL, [CL_MEM_TYPE_UNKNOWN_INTEL as usize, 0, 0, 0, 0]);
    for kind in KINDS {
        let memory = unified.allocate_with(kind, &[CL_MEM_ALLOC_FLAGS_INTEL, flags, 0], 100, 128).unwrap();
        let device = if kind == CL_MEM_TYPE_HOST_INTEL { 0 } else { unified.0.driver.device as usize };
        assert_eq!(memory as usize % 128, 0);
        for offset in [0, 99] {
            let expected = [kind as usize, memory as usize, 100, device, flags as usize];
            assert_eq!(unified.describe(memory.wrapping_byte_add(offset)), expected);
        }
        assert_eq!(unified.describe(memory.wrapping_byte_add(100)), unknown);
        assert_eq!(unified.free(memory), CL_SUCCESS);
        assert_eq!(unified.describe(memory), unknown);
    }
    assert_eq!(unified.describe((&raw const flags).cast()), unknown);
}

#[test]
fn bad_sizes_and_alignments_are_refused() {
    let unified = Unified(session());
    let largest = unified.0.driver.device_info::<usize>(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap()[0];
    for kind in KINDS {
        let refusals = [(0, 0), (largest + 1, 0), (64, 3), (64, 256)]
            .map(|(size, align)| unified.allocate_with(kind, &[0], size, align).err());
        assert_eq!(
            refusals,
            [CL_INVALID_BUFFER_SIZE, CL_INVALID_BUFFER_SIZE, CL_INVALID_VALUE, CL_INVALID_VALUE].map(Some)
        );
    }
}

#[test]
fn bad_properties_are_refused() {
    let (unified, flags) = (Unified(session()), CL_MEM_ALLOC_FLAGS_INTEL);
    let (on_host, on_device) = (CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL);
    let lists: [&[u64]; 5] = [
        &[1, 0, 0],
        &[flags, 0, flags, 0, 0],
        &[flags, 1 << 40, 0],
        &[flags, on_host | on_device, 0],
        &[flags, on_host, 0],
    ];
    let refusals = KINDS.map(|kind| lists.map(|list| unified.allocate_with(kind, list, 64, 0).err()));
    let mut expected = [[Some(CL_INVALID_PROPERTY); 5]; 3];
    // Only shared memory has a choice of places.
    expected[2][4] = None;
    assert_eq!(refusals, expected);
}

#[test]
fn only_the_start_of_a_live_allocation_can_be_freed() {
    let unified = Unified(session());
    let memory = unified.allocate(CL_MEM_TYPE_SHARED_INTEL, 64);
    let codes = [null_mut(), memory.wrapping_byte_add(8), memory, memory].map(|memory| unified.free(memory));
    assert_eq!(codes, [CL_SUCCESS, CL_INVALID_VALUE, CL_SUCCESS, CL_INVALID_VALUE]);
}

#[test]
fn memory_is_filled_used_and_copied_between_any_kinds() {
    let unified = Unified(session());
    let add = kernel(&unified.0, ADD, &[Arg::Null, Arg::value(&1)]);
    for [source, target] in KINDS.into_iter().flat_map(|from| KINDS.map(|to| [from, to])) {
        let [source, target] = [source, target].map(|kind| unified.allocate(kind, 128));
        assert_eq!(unified.fill(source, &7i32.to_ne_bytes(), 128), Ok(CL_COMMAND_MEMFILL_INTEL));
        assert_eq!(unified.bind(&add, 0, source.wrapping_byte_add(64)), CL_SUCCESS);
        unified.0.launch(&add, &Grid::linear(16)).unwrap();
        unified.copy(target, source, 128).unwrap();
        assert_eq!(unified.read(target, 32), [[7; 16], [8; 16]].as_flattened());
        assert_eq!([source, target].map(|memory| unified.free(memory)), [CL_SUCCESS; 2]);
    }
}

#[test]
fn bad_fills_and_copies_are_refused() {
    let unified = Unified(session());
    let memory = unified.allocate(CL_MEM_TYPE_DEVICE_INTEL, 512);
    let at = |offset| memory.wrapping_byte_add(offset);
    let fills = [(null_mut(), 4, 8), (at(2), 4, 8), (at(0), 3, 12), (at(0), 256, 256), (at(0), 4, 6), (at(0), 4, 516)];
    let fills = fills.map(|(start, pattern, size)| unified.fill(start, &[0; 256][..pattern], size));
    assert_eq!(fills, [Err(CL_INVALID_VALUE); 6]);
    let copies =
        [(null_mut(), at(0)), (at(0), null_mut()), (at(8), at(0))].map(|(to, from)| unified.copy(to, from, 16));
    assert_eq!(copies, [CL_INVALID_VALUE, CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP].map(Err));
}

#[test]
fn hints_are_commands_that_change_nothing() {
    let unified = Unified(session());
    let memory = unified.allocate(CL_MEM_TYPE_SHARED_INTEL, 64);
    unified.fill(memory, &5i32.to_ne_bytes(), 64).unwrap();
    let migrations = [CL_MIGRATE_MEM_OBJECT_HOST, 1 << 20].map(|flags| unified.run(|queue, event| unsafe {
        extension!(unified.0, clEnqueueMigrateMemINTEL: clEnqueueMigrateMemINTEL_t(queue, memory, 64, flags, 0, null(), event))
    }));
    assert_eq!(migrations, [Ok(CL_COMMAND_MIGRATEMEM_INTEL), Err(CL_INVALID_VALUE)]);
    let advice = [0, 77].map(|advice| unified.run(|queue, event| unsafe {
        extension!(unified.0, clEnqueueMemAdviseINTEL: clEnqueueMemAdviseINTEL_t(queue, memory, 64, advice, 0, null(), event))
    }));
    assert_eq!(advice, [Ok(CL_COMMAND_MEMADVISE_INTEL); 2]);
    assert_eq!(unified.read(memory, 16), [5; 16]);
}

#[test]
fn a_kernel_follows_pointers_into_other_allocations_and_the_hosts_own_memory() {
    let unified = Unified(session());
    let mut own = [0i32; 8];
    let mut targets = KINDS.map(|kind| unified.allocate(kind, 32)).to_vec();
    targets.push(own.as_mut_ptr().cast());
    let source = "kernel void k(global ulong *list) { ((global int *)list[get_group_id(0)])[get_local_id(0)] = get_group_id(0); }";
    let scatter = kernel(&unified.0, source, &[]);
    assert_eq!(unified.bind(&scatter, 0, targets.as_ptr().cast()), CL_SUCCESS);
    for name in CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL {
        let yes: *const cl_bool = &CL_TRUE;
        let code = unsafe { call!(unified.0.driver, clSetKernelExecInfo(scatter.object.raw(), name, 4, yes.cast())) };
        assert_eq!(code, CL_SUCCESS);
    }
    unified.0.launch(&scatter, &Grid::new(&[32], &[8])).unwrap();
    (0..).zip(&targets).for_each(|(index, &target)| assert_eq!(unified.read(target, 8), [index; 8]));
}

#[test]
fn only_a_pointer_argument_takes_an_address() {
    let unified = Unified(session());
    let (add, memory) = (kernel(&unified.0, ADD, &[]), unified.allocate(CL_MEM_TYPE_HOST_INTEL, 64));
    let codes = [(0, null_mut()), (1, memory), (2, memory)].map(|(index, memory)| unified.bind(&add, index, memory));
    assert_eq!(codes, [CL_SUCCESS, CL_INVALID_ARG_VALUE, CL_INVALID_ARG_INDEX]);
}

#[test]
fn a_blocking_free_waits_for_the_kernels_that_use_the_memory() {
    let unified = Unified(session());
    let (add, memory) = (kernel(&unified.0, ADD, &[Arg::Null, Arg::value(&1)]), unified.allocate(KINDS[1], 4 * MANY));
    unified.bind(&add, 0, memory);
    let launches: Vec<_> = (0..20).map(|_| unified.0.launch(&add, &Grid::linear(MANY)).unwrap()).collect();
    assert_eq!(unified.free(memory), CL_SUCCESS);
    assert!(launches.iter().all(|launch| launch.status().unwrap() == CL_COMPLETE));
}

#[test]
fn a_kernel_gets_the_sub_group_size_that_it_requires() {
    let session = session();
    let source = |attribute: String| {
        format!(
            "{attribute} kernel void k(global uint4 *x) {{
                x[get_global_id(0)] = (uint4)(get_max_sub_group_size(), get_sub_group_size(), get_sub_group_id(), sub_group_reduce_add(1u));
            }}"
        )
    };
    let requiring = |size: usize| source(format!("__attribute__((intel_reqd_sub_group_size({size})))"));
    let required_by = |kernel: &Kernel| -> usize {
        let (driver, name) = (session.driver, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL);
        unsafe { query!(driver, clGetKernelSubGroupInfo(kernel.object.raw(), driver.device, name, 0, null())) }.unwrap()
            [0]
    };
    let sizes = session.driver.device_info::<usize>(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap();
    assert!(sizes.contains(&16));
    for size in sizes {
        let items = 2 * size + 3;
        let buffer = session.empty_buffer(16 * items).unwrap();
        let sized = kernel(&session, &requiring(size), &[buffer.arg()]);
        assert_eq!(required_by(&sized), size);
        session.launch(&sized, &Grid::new(&[items], &[items])).unwrap();
        let expected = (0..items).map(|item| {
            let members = if item < 2 * size { size } else { 3 };
            [size, members, item / size, members].map(|it| it as u32)
        });
        assert_eq!(session.read::<[u32; 4]>(&buffer).unwrap(), expected.collect::<Vec<_>>());
    }
    assert_eq!(required_by(&kernel(&session, &source(String::new()), &[])), 0);
    assert!(session.build(&requiring(5), "-cl-std=CL3.0").is_err());
}
