//! How loaders and applications find the entry points: the dispatch table, and look-up by name.

use std::sync::atomic::AtomicUsize;

use opencl_sys::cl_icd::cl_icd_dispatch;

/// What a loader that speaks version 2 of `cl_khr_icd` wants in the second word of every object.
pub(crate) static LOADER_DATA: AtomicUsize = AtomicUsize::new(0);

/// Stands in two unused entries of the table, to tell a loader that objects have that second word.
const ICD2_TAG: usize = 0x4f50_454e_434c_3331;

const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();

/// A `cl_icd_dispatch`, whose entries are all pointers.
struct Table([*const (); ENTRIES]);

// SAFETY: it is never written, and points only at code.
unsafe impl Sync for Table {}

pub(crate) fn table() -> usize {
    TABLE.0.as_ptr() as usize
}

macro_rules! entry {
    ($name:ident) => {
        std::mem::offset_of!(cl_icd_dispatch, $name) / size_of::<usize>()
    };
}

macro_rules! entry_points {
    (
        in_table { $($module:ident: $($name:ident $(= $target:ident)?)*;)* }
        by_name_only { $($other_module:ident: $($other_name:ident $(= $other_target:ident)?)*;)* }
    ) => {
        static TABLE: Table = {
            let mut table = [crate::unsupported::refuse as *const (); ENTRIES];
            $($(table[entry!($name)] = entry_points!(@function $module $name $($target)?);)*)*
            table[entry!(clGetPlatformIDs)] = ICD2_TAG as *const ();
            table[entry!(clUnloadCompiler)] = ICD2_TAG as *const ();
            Table(table)
        };

        /// The address of any entry point.
        pub(crate) fn find(name: &str) -> Option<usize> {
            let function = match name {
                $($(stringify!($name) => entry_points!(@function $module $name $($target)?),)*)*
                $($(stringify!($other_name) => entry_points!(@function $other_module $other_name $($other_target)?),)*)*
                _ => return None,
            };
            Some(function as usize)
        }
    };
    (@function $module:ident $name:ident) => { crate::$module::$name as *const () };
    (@function $module:ident $name:ident $target:ident) => { crate::$module::$target as *const () };
}

entry_points! {
    in_table {
        platform: clGetPlatformIDs clGetPlatformInfo clGetExtensionFunctionAddress
            clGetExtensionFunctionAddressForPlatform clUnloadCompiler clUnloadPlatformCompiler;
        device: clGetDeviceIDs clCreateSubDevices clRetainDevice clReleaseDevice clGetDeviceAndHostTimer clGetHostTimer;
        device_info: clGetDeviceInfo;
        context: clCreateContext clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo
            clSetContextDestructorCallback;
        queue: clCreateCommandQueue clCreateCommandQueueWithProperties clRetainCommandQueue clReleaseCommandQueue
            clGetCommandQueueInfo clSetCommandQueueProperty clSetDefaultDeviceCommandQueue clFlush clFinish
            clEnqueueMarker clEnqueueMarkerWithWaitList clEnqueueBarrier clEnqueueBarrierWithWaitList
            clEnqueueWaitForEvents;
        event: clCreateUserEvent clSetUserEventStatus clRetainEvent clReleaseEvent clWaitForEvents clGetEventInfo
            clGetEventProfilingInfo clSetEventCallback;
        memory: clRetainMemObject clReleaseMemObject clGetMemObjectInfo clSetMemObjectDestructorCallback
            clEnqueueUnmapMemObject clEnqueueMigrateMemObjects;
        buffer: clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer;
        buffer_commands: clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueFillBuffer
            clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect clEnqueueMapBuffer;
        image: clCreateImage clCreateImageWithProperties clCreateImage2D clCreateImage3D clGetSupportedImageFormats
            clGetImageInfo;
        image_commands: clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueFillImage
            clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapImage;
        pipe: clCreatePipe clGetPipeInfo;
        sampler: clCreateSampler clCreateSamplerWithProperties clRetainSampler clReleaseSampler clGetSamplerInfo;
        svm: clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap
            clEnqueueSVMUnmap clEnqueueSVMMigrateMem;
        program: clCreateProgramWithSource clCreateProgramWithBinary clCreateProgramWithBuiltInKernels
            clCreateProgramWithIL clRetainProgram clReleaseProgram clBuildProgram clCompileProgram clLinkProgram
            clGetProgramInfo clGetProgramBuildInfo clSetProgramReleaseCallback clSetProgramSpecializationConstant;
        kernel: clCreateKernel clCreateKernelsInProgram clCloneKernel clRetainKernel clReleaseKernel clSetKernelArg
            clSetKernelArgSVMPointer clSetKernelExecInfo;
        kernel_info: clGetKernelInfo clGetKernelArgInfo clGetKernelWorkGroupInfo clGetKernelSubGroupInfo
            clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo;
        launch: clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel clGetKernelSuggestedLocalWorkSize;
        unsupported: clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateFromGLTexture
            clCreateFromGLTexture2D = clCreateFromGLTexture clCreateFromGLTexture3D = clCreateFromGLTexture
            clCreateEventFromGLsyncKHR clCreateFromEGLImageKHR clCreateEventFromEGLSyncKHR;
    }
    by_name_only {
        platform: clIcdGetPlatformIDsKHR clIcdGetFunctionAddressForPlatformKHR clIcdSetPlatformDispatchDataKHR;
        queue: clCreateCommandQueueWithPropertiesKHR = clCreateCommandQueueWithProperties;
        program: clCreateProgramWithILKHR = clCreateProgramWithIL;
        launch: clGetKernelSuggestedLocalWorkSizeKHR = clGetKernelSuggestedLocalWorkSize;
        kernel: clSetKernelArgDevicePointerEXT clSetKernelArgMemPointerINTEL = clSetKernelArgSVMPointer;
        image_requirements: clGetImageRequirementsInfoEXT;
        svm: clMemFreeINTEL = clSVMFree;
        usm: clHostMemAllocINTEL clDeviceMemAllocINTEL clSharedMemAllocINTEL clMemBlockingFreeINTEL
            clGetMemAllocInfoINTEL clEnqueueMemFillINTEL clEnqueueMemsetINTEL clEnqueueMemcpyINTEL
            clEnqueueMigrateMemINTEL clEnqueueMemAdviseINTEL;
        command_buffer: clCreateCommandBufferKHR clRetainCommandBufferKHR clReleaseCommandBufferKHR
            clFinalizeCommandBufferKHR clEnqueueCommandBufferKHR clGetCommandBufferInfoKHR
            clCommandBarrierWithWaitListKHR clCommandCopyBufferKHR clCommandCopyBufferRectKHR
            clCommandCopyBufferToImageKHR clCommandCopyImageKHR clCommandCopyImageToBufferKHR clCommandFillBufferKHR
            clCommandFillImageKHR clCommandSVMMemcpyKHR clCommandSVMMemFillKHR;
        mutable_dispatch: clCommandNDRangeKernelKHR clUpdateMutableCommandsKHR clGetMutableCommandInfoKHR;
    }
}
