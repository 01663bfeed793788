//! Opening a driver, and calling it through its dispatch table.

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::LazyLock;

use bytemuck::Pod;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_DEVICE_TYPE_ALL, CL_SUCCESS, cl_device_id, cl_int, cl_platform_id, cl_uint};

/// Calls an entry point, and gives what it returns: `call!(driver, clFinish(queue))`. It needs an `unsafe` block.
#[macro_export]
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        ($driver.api.$name.expect(stringify!($name)))($($argument),*)
    };
}

/// Calls an entry point that returns an error code, and gives a `Result<()>`.
#[macro_export]
macro_rules! attempt {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $crate::check(stringify!($name), $crate::call!($driver, $name($($argument),*)))
    };
}

/// Calls an entry point that creates an object, adding `errcode_ret`, and gives a `Result<Object>`.
#[macro_export]
macro_rules! create {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?), $release:ident) => {{
        let mut code = 0;
        let raw = $crate::call!($driver, $name($($argument,)* &mut code));
        $crate::check(stringify!($name), code).map(|()| $crate::Object::new(raw, $driver.api.$release))
    }};
}

/// Calls a `clGet*Info`, adding its last three arguments, and gives a `Result<Vec<T>>`.
#[macro_export]
macro_rules! query {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $crate::Driver::answer(|size, value, size_ret| {
            $crate::attempt!($driver, $name($($argument,)* size, value, size_ret))
        })
    };
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot open the driver: {0}")]
    Open(#[from] libloading::Error),
    #[error("{call} gave error {code}")]
    Call { call: &'static str, code: cl_int },
    #[error("the build failed:\n{0}")]
    Build(String),
}

/// A driver's first platform and its first device. A driver is never closed.
#[derive(Clone, Copy)]
pub struct Driver {
    pub api: &'static cl_icd_dispatch,
    pub platform: cl_platform_id,
    pub device: cl_device_id,
}

// SAFETY: OpenCL's handles may be used from any thread.
unsafe impl Send for Driver {}
// SAFETY: as above.
unsafe impl Sync for Driver {}

type Release = Option<unsafe extern "C" fn(*mut c_void) -> cl_int>;

/// A reference to an object, which is released when it is dropped.
#[derive(Debug)]
pub struct Object {
    raw: usize,
    release: Release,
}

/// The `libjetcl.so` that Cargo built with the running program, or the one that `JETCL_LIBRARY` names.
pub fn built_library() -> PathBuf {
    std::env::var_os("JETCL_LIBRARY").map(PathBuf::from).unwrap_or_else(|| {
        let program = std::env::current_exe().expect("the program has a path");
        let mut candidates = program.ancestors().map(|folder| folder.join("deps/libjetcl.so"));
        candidates.find(|library| library.exists()).expect("Cargo builds the driver with its clients")
    })
}

pub fn check(call: &'static str, code: cl_int) -> Result<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(Error::Call { call, code }) }
}

impl Error {
    /// The code of a refused call.
    pub fn code(&self) -> Option<cl_int> {
        if let Error::Call { code, .. } = self { Some(*code) } else { None }
    }
}

impl Driver {
    /// The [`built_library`].
    pub fn built() -> Driver {
        static BUILT: LazyLock<Driver> = LazyLock::new(|| Driver::open(&built_library()).expect("the driver opens"));
        *BUILT
    }

    /// Opens any installable client driver, the way a loader does.
    pub fn open(path: &Path) -> Result<Driver> {
        type Find = unsafe extern "C" fn(*const c_char) -> Option<GetPlatforms>;
        type GetPlatforms = unsafe extern "C" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
        const GET_PLATFORMS: &str = "clIcdGetPlatformIDsKHR";
        let (mut platform, mut device) = (null_mut(), null_mut());
        // SAFETY: `cl_khr_icd` fixes these functions' types, and that a platform starts with its dispatch table.
        unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(path)?));
            let get_platforms =
                library.get::<Find>(b"clGetExtensionFunctionAddress")?(c"clIcdGetPlatformIDsKHR".as_ptr());
            check(
                GET_PLATFORMS,
                get_platforms.map_or(opencl_sys::CL_INVALID_PLATFORM, |get| get(1, &mut platform, null_mut())),
            )?;
            let driver = Driver { api: *platform.cast(), platform, device };
            attempt!(driver, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()))?;
            Ok(Driver { device, ..driver })
        }
    }

    pub fn device_info<T: Pod>(&self, name: cl_uint) -> Result<Vec<T>> {
        // SAFETY: the device is the driver's.
        unsafe { query!(self, clGetDeviceInfo(self.device, name)) }
    }

    pub fn device_text(&self, name: cl_uint) -> Result<String> {
        self.device_info(name).map(|bytes| text_of(&bytes))
    }

    /// The address of an extension's function, if there is one.
    pub fn extension_function(&self, name: &CStr) -> *mut c_void {
        // SAFETY: the platform is the driver's.
        unsafe { call!(self, clGetExtensionFunctionAddressForPlatform(self.platform, name.as_ptr())) }
    }

    /// Asks a query for its size and then for its value.
    pub fn answer<T: Pod>(ask: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<Vec<T>> {
        let mut size = 0;
        ask(0, null_mut(), &mut size)?;
        let mut values = vec![T::zeroed(); size / size_of::<T>()];
        ask(size_of_val(&values[..]), values.as_mut_ptr().cast(), null_mut()).map(|()| values)
    }
}

pub(crate) fn text_of(terminated: &[u8]) -> String {
    String::from_utf8_lossy(terminated).trim_end_matches('\0').to_owned()
}

impl Object {
    /// # Safety
    ///
    /// The caller has a reference to the object, which `release` gives up.
    pub unsafe fn new(raw: *mut c_void, release: Release) -> Object {
        Object { raw: raw as usize, release }
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw as *mut c_void
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: `new`'s caller vouched for it.
        self.release.map(|release| unsafe { release(self.raw()) });
    }
}
