//! A small client of OpenCL drivers, which it opens by path with no loader.
//!
//! ```text
//! let session = Session::new(Driver::built())?;
//! let kernel = session.build("kernel void k(global int *a, int n) { a[get_global_id(0)] = n; }", "")?.kernel("k")?;
//! let buffer = session.buffer(&[0i32; 64])?;
//! kernel.set_args(&[buffer.arg(), Arg::value(&7i32)])?;
//! session.launch(&kernel, &Grid::linear(64))?.wait()?;
//! assert_eq!(session.read::<i32>(&buffer)?, [7; 64]);
//! ```

mod driver;
mod session;

pub use driver::{Driver, Error, Object, Result, built_library, check};
pub use opencl_sys as sys;
pub use session::{Arg, BACKENDS, Event, Grid, Kernel, Memory, Program, Session};
