//! OpenCL C's built-in functions, written in OpenCL C, and the list of what the device supports.

mod features;

pub use features::{EXTENSIONS, FEATURES, LANGUAGE_VERSIONS, Named, Version};
