//! Runs a kernel on JetCL the way a Rust application does: with `cl-sys`, through the system's ICD loader.

use std::ptr::{null, null_mut};

use cl_sys::*;

const SOURCE: &std::ffi::CStr = c"kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }";

fn main() {
    let mut values: Vec<i32> = (0..1000).collect();
    let (count, bytes, data) = (values.len(), size_of_val(&values[..]), values.as_mut_ptr().cast());
    let (mut device, mut code) = (null_mut(), CL_SUCCESS);
    // SAFETY: each pointer leads to as much as the call is told, and the read blocks.
    unsafe {
        succeeds(clGetDeviceIDs(find_jetcl(), CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut()));
        // A call that fails to create an object makes the next one that uses it fail.
        let context = clCreateContext(null(), 1, &device, None, null_mut(), &mut code);
        let queue = clCreateCommandQueue(context, device, 0, &mut code);
        let buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data, &mut code);
        let program = clCreateProgramWithSource(context, 1, &SOURCE.as_ptr(), null(), &mut code);
        succeeds(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        let kernel = clCreateKernel(program, c"square".as_ptr(), &mut code);
        succeeds(clSetKernelArg(kernel, 0, size_of_val(&buffer), (&raw const buffer).cast()));
        succeeds(clEnqueueNDRangeKernel(queue, kernel, 1, null(), &count, null(), 0, null(), null_mut()));
        succeeds(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, null(), null_mut()));
        [clReleaseKernel(kernel), clReleaseProgram(program), clReleaseMemObject(buffer)].into_iter().for_each(succeeds);
        [clReleaseCommandQueue(queue), clReleaseContext(context)].into_iter().for_each(succeeds);
    }
    assert!(values.into_iter().eq((0..1000).map(|value| value * value)));
    println!("JetCL ran a kernel through the system's loader");
}

fn find_jetcl() -> cl_platform_id {
    let (mut platforms, mut count) = ([null_mut(); 16], 0);
    // SAFETY: the array has 16 elements.
    succeeds(unsafe { clGetPlatformIDs(16, platforms.as_mut_ptr(), &mut count) });
    let is_jetcl = |platform: &cl_platform_id| {
        let mut name = [0u8; 256];
        // SAFETY: the buffer has the size that is given.
        succeeds(unsafe {
            clGetPlatformInfo(*platform, CL_PLATFORM_NAME, name.len(), name.as_mut_ptr().cast(), null_mut())
        });
        name.starts_with(b"JetCL\0")
    };
    platforms.into_iter().take(count as usize).find(is_jetcl).expect("the loader lists JetCL")
}

#[track_caller]
fn succeeds(code: cl_int) {
    assert_eq!(code, CL_SUCCESS);
}
