//! The predefined macros.

use std::borrow::Cow;

use jetcl_stdlib::{DEVICE_VERSION, EXTENSIONS, FEATURES, Named, Version};

use crate::Options;

/// What follows the name in a predefined macro's `#define`.
pub fn definition(name: &[u8], options: &Options) -> Option<Cow<'static, str>> {
    let number = |Version(major, minor, _)| Some(format!(" {}", 100 * major + 10 * minor).into());
    let flag = |is_set: bool| is_set.then_some(" 1".into());
    let is_in = |list: &[Named]| list.iter().any(|entry| entry.name.as_bytes() == name);
    match name {
        b"__OPENCL_VERSION__" => number(DEVICE_VERSION),
        b"__OPENCL_C_VERSION__" => number(options.language_version()),
        b"__FAST_RELAXED_MATH__" => flag(options.fast_relaxed_math),
        b"__FINITE_MATH_ONLY__" => flag(options.finite_math_only).or(Some(" 0".into())),
        // Older programs may have their own uses for these names.
        b"CL_COMPLETE" | b"CL_RUNNING" | b"CL_SUBMITTED" | b"CL_QUEUED" | b"MAX_WORK_DIM"
            if options.language_version() < Version(2, 0, 0) =>
        {
            None
        }
        [b'c', b'l', b'_', ..] => flag(is_in(EXTENSIONS)),
        _ if name.starts_with(b"__opencl_c_") => {
            // An extension's features come with it in every version of the language.
            let of_extension =
                [&b"ext_"[..], b"integer_dot_", b"kernel_clock_"].iter().any(|part| name[11..].starts_with(part));
            flag(is_in(FEATURES) && (of_extension || options.language_version() >= Version(2, 0, 0)))
        }
        _ => jetcl_stdlib::macro_definition(name).map(Cow::Borrowed),
    }
}
