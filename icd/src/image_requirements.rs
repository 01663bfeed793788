//! What an image would need, asked before it is made: `cl_ext_image_requirements_info`.

use jetcl_runtime::context::Context;
use jetcl_runtime::format::Format;
use opencl_sys::*;

use crate::error::{ApiError, ApiResult, OrRefuse, require};
use crate::ffi::{Answered, Id, InfoOut, Properties, entry_point};
use crate::image::{Description, TYPES, checked_format, limits};
use crate::memory::check_flags;

#[entry_point(clGetImageRequirementsInfoEXT)]
fn get_image_requirements_info(
    context: Id<Context>,
    properties: Properties<u64>,
    flags: cl_mem_flags,
    format: Option<&Format>,
    description: Option<&Description>,
    name: cl_image_requirements_info_ext,
    out: InfoOut,
) -> ApiResult<Answered> {
    context.get()?;
    properties.pairs(&[], CL_INVALID_PROPERTY)?;
    check_flags(flags)?;
    let format = format.map(|format| checked_format(Some(format))).transpose()?;
    require(
        format.is_none_or(Format::is_supported),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "the format is not supported",
    )?;
    let size = || description.map(Description::checked_size).transpose();
    // With no type given, the answer must hold for each that has the axis.
    let limit = |types: &[cl_mem_object_type], axis: usize| {
        let given = description.map_or(0, |description| description.image_type);
        let limit = types.iter().filter(|&&kind| given == 0 || kind == given).filter_map(|&kind| limits(kind));
        let limit = limit.map(|limits| limits[axis] as cl_uint).min();
        limit.or_refuse(CL_INVALID_IMAGE_DESCRIPTOR, "that type of image has no such axis")
    };
    match name {
        CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT => size().and_then(|_| out.put::<usize>(1)),
        CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT | CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT => {
            size()?;
            let widest = || Format::supported().map(Format::pixel_bytes).fold(1, usize::max);
            out.put::<usize>(format.map_or_else(widest, Format::pixel_bytes))
        }
        CL_IMAGE_REQUIREMENTS_SIZE_EXT => {
            let given = format.zip(description);
            let (format, description) = given.or_refuse(CL_INVALID_VALUE, "a size needs a format and a descriptor")?;
            out.put::<usize>(description.shape(format, description.checked_size()?, true)?.bytes())
        }
        CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT => out.put(limit(&TYPES, 0)?),
        CL_IMAGE_REQUIREMENTS_MAX_HEIGHT_EXT => {
            out.put(limit(&[CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D], 1)?)
        }
        CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT => out.put(limit(&[CL_MEM_OBJECT_IMAGE3D], 2)?),
        CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT => {
            out.put(limit(&[CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY], 2)?)
        }
        _ => Err(ApiError::unknown_query(name)),
    }
}
