//! Creating images, and their queries.

use std::sync::Arc;

use jetcl_runtime::context::Context;
use jetcl_runtime::format::Format;
use jetcl_runtime::image::{MAX_BUFFER_PIXELS, MAX_LAYERS, MAX_SIZE_2D, MAX_SIZE_3D, Shape};
use jetcl_runtime::memory::{Creation, Memory, Storage};
use jetcl_runtime::transfer::Transfer;
use opencl_sys::*;

use crate::error::{ApiError, ApiResult, OrRefuse, require};
use crate::ffi::{Answered, HostPointer, Id, InfoOut, OutList, Properties, entry_point, id_of};
use crate::image_commands::Window;
use crate::memory::{check_flags, check_host_pointer, fits_an_allocation, memory_in, new_storage, view_of};

/// A `cl_image_desc`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Description {
    pub(crate) image_type: cl_mem_object_type,
    /// Width, height, depth and number of layers.
    size: [usize; 4],
    pitches: [usize; 2],
    mip_levels: cl_uint,
    samples: cl_uint,
    parent: Id<Memory>,
}

pub(crate) const TYPES: [cl_mem_object_type; 6] = [
    CL_MEM_OBJECT_IMAGE1D,
    CL_MEM_OBJECT_IMAGE1D_BUFFER,
    CL_MEM_OBJECT_IMAGE1D_ARRAY,
    CL_MEM_OBJECT_IMAGE2D,
    CL_MEM_OBJECT_IMAGE2D_ARRAY,
    CL_MEM_OBJECT_IMAGE3D,
];

/// The most pixels in a row, rows in a slice, and slices.
pub(crate) fn limits(image_type: cl_mem_object_type) -> Option<[usize; 3]> {
    Some(match image_type {
        CL_MEM_OBJECT_IMAGE1D => [MAX_SIZE_2D, 1, 1],
        CL_MEM_OBJECT_IMAGE1D_BUFFER => [MAX_BUFFER_PIXELS, 1, 1],
        CL_MEM_OBJECT_IMAGE1D_ARRAY => [MAX_SIZE_2D, 1, MAX_LAYERS],
        CL_MEM_OBJECT_IMAGE2D => [MAX_SIZE_2D, MAX_SIZE_2D, 1],
        CL_MEM_OBJECT_IMAGE2D_ARRAY => [MAX_SIZE_2D, MAX_SIZE_2D, MAX_LAYERS],
        CL_MEM_OBJECT_IMAGE3D => [MAX_SIZE_3D; 3],
        _ => return None,
    })
}

pub(crate) fn checked_format(format: Option<&Format>) -> ApiResult<Format> {
    let format = format.copied().filter(|format| format.is_valid());
    format.or_refuse(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is NULL or not valid")
}

/// Whether images of a type have slices, which may be layers.
pub(crate) fn has_slices(image_type: cl_mem_object_type) -> bool {
    matches!(image_type, CL_MEM_OBJECT_IMAGE1D_ARRAY | CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D)
}

/// The slice pitch as the application is told it.
pub(crate) fn reported_slice_pitch(image_type: cl_mem_object_type, pitches: [usize; 2]) -> usize {
    if has_slices(image_type) { pitches[1] } else { 0 }
}

#[entry_point(clCreateImage)]
fn create_image(
    context: Id<Context>,
    flags: cl_mem_flags,
    format: Option<&Format>,
    description: Option<&Description>,
    host: HostPointer,
) -> ApiResult<Arc<Memory>> {
    create_image_with_properties(context, Properties::NULL, flags, format, description, host)
}

#[entry_point(clCreateImage2D)]
fn create_image_2d(
    context: Id<Context>,
    flags: cl_mem_flags,
    format: Option<&Format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: HostPointer,
) -> ApiResult<Arc<Memory>> {
    let description = Description::plain(CL_MEM_OBJECT_IMAGE2D, [width, height, 0, 0], [row_pitch, 0]);
    create_image(context, flags, format, Some(&description), host).map_err(as_size_error)
}

#[entry_point(clCreateImage3D)]
fn create_image_3d(
    context: Id<Context>,
    flags: cl_mem_flags,
    format: Option<&Format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
) -> ApiResult<Arc<Memory>> {
    let description = Description::plain(CL_MEM_OBJECT_IMAGE3D, [width, height, depth, 0], [row_pitch, slice_pitch]);
    create_image(context, flags, format, Some(&description), host).map_err(as_size_error)
}

/// The calls from before descriptors have no code for a bad one.
fn as_size_error(error: ApiError) -> ApiError {
    if error.code == CL_INVALID_IMAGE_DESCRIPTOR { ApiError { code: CL_INVALID_IMAGE_SIZE, ..error } } else { error }
}

#[entry_point(clCreateImageWithProperties)]
fn create_image_with_properties(
    context: Id<Context>,
    properties: Properties<u64>,
    flags: cl_mem_flags,
    format: Option<&Format>,
    description: Option<&Description>,
    host: HostPointer,
) -> ApiResult<Arc<Memory>> {
    let context = context.share()?;
    let properties = properties.pairs(&[], CL_INVALID_PROPERTY)?.0;
    check_flags(flags)?;
    let format = checked_format(format)?;
    let description = description.or_refuse(CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor is NULL")?;
    let size = description.checked_size()?;
    require(suits(format, description.image_type), CL_IMAGE_FORMAT_NOT_SUPPORTED, "the format is not supported")?;

    let has_parent = !description.parent.is_null();
    let shape = description.shape(format, size, has_parent || !host.is_null())?;
    if has_parent || shape.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER {
        let parent = memory_in(&context, description.parent);
        let parent = parent.map_err(|error| ApiError { code: CL_INVALID_IMAGE_DESCRIPTOR, ..error })?;
        let creation = view_of(&parent, flags, properties)?;
        check_host_pointer(flags, host)?;
        let shape = fit_to_parent(shape, description, &parent)?;
        return Ok(Memory::new_image(creation, Storage::View { parent, offset: 0 }, shape));
    }

    check_host_pointer(flags, host)?;
    let host_pitches = shape.pitches;
    let pitches = if flags & CL_MEM_USE_HOST_PTR != 0 { host_pitches } else { Shape::tight_pitches(format, size) };
    let shape = Shape { pitches, ..shape };
    require(fits_an_allocation(shape.bytes()), CL_INVALID_IMAGE_SIZE, "the image is larger than the device allocates")?;
    let storage = new_storage(flags, host, shape.bytes())?;
    let image = Memory::new_image(Creation { context, flags, properties }, storage, shape);
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        let whole = Window::new(image.clone(), 0, [0; 3], size)?;
        Transfer::copy(host.place(0, host_pitches)?, whole.place, whole.bytes).run_now(&image.context)?;
    }
    Ok(image)
}

impl Description {
    fn plain(image_type: cl_mem_object_type, size: [usize; 4], pitches: [usize; 2]) -> Description {
        Description { image_type, size, pitches, mip_levels: 0, samples: 0, parent: Id::NULL }
    }

    /// Pixels in a row, rows in a slice, and slices.
    pub(crate) fn checked_size(&self) -> ApiResult<[usize; 3]> {
        let limits = limits(self.image_type).or_refuse(CL_INVALID_IMAGE_DESCRIPTOR, "that is not a type of image")?;
        let [width, height, depth, layers] = self.size;
        let given = [width, height, if self.image_type == CL_MEM_OBJECT_IMAGE3D { depth } else { layers }];
        let size = [0, 1, 2].map(|axis| if limits[axis] == 1 { 1 } else { given[axis] });
        require(!size.contains(&0), CL_INVALID_IMAGE_DESCRIPTOR, "a size is 0")?;
        require((0..3).all(|axis| size[axis] <= limits[axis]), CL_INVALID_IMAGE_SIZE, "a size is over the limit")?;
        Ok(size)
    }

    /// The shape of the memory that the application brings, if it `brings_memory`.
    pub(crate) fn shape(&self, format: Format, size: [usize; 3], brings_memory: bool) -> ApiResult<Shape> {
        let check = |holds, otherwise| require(holds, CL_INVALID_IMAGE_DESCRIPTOR, otherwise);
        let image_type = self.image_type;
        let (row, slice) = (self.pitches[0], reported_slice_pitch(image_type, self.pitches));
        check(self.samples == 0, "multisample images are not supported")?;
        check(brings_memory || [row, slice] == [0, 0], "there is a pitch but no memory for it to describe")?;
        let is_aligned = self.parent.is_null() || (row | slice).is_multiple_of(format.pixel_bytes());
        require(is_aligned, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "a pitch is not a whole number of pixels")?;

        let least_row = Shape::tight_pitches(format, size)[0];
        let row = if row == 0 { least_row } else { row };
        check(row >= least_row && row.is_multiple_of(format.pixel_bytes()), "the row pitch does not suit the width")?;
        let least_slice = row.saturating_mul(size[1]);
        let slice = if slice == 0 { least_slice } else { slice };
        check(slice >= least_slice && slice.is_multiple_of(row), "the slice pitch does not suit the row pitch")?;
        check(slice.saturating_mul(size[2]) <= isize::MAX as usize, "a pitch is too large")?;

        let halving = if image_type == CL_MEM_OBJECT_IMAGE3D { &size[..] } else { &size[..2] };
        let most_levels = halving.iter().map(|length| length.ilog2() + 1).max().filter(|_| !brings_memory);
        check(self.mip_levels <= most_levels.unwrap_or(1), "the image cannot have that many levels")?;
        Ok(Shape { image_type, format, size, pitches: [row, slice], mip_levels: self.mip_levels })
    }
}

/// The shape of an image that shares a buffer's memory, or another 2D image's.
fn fit_to_parent(shape: Shape, description: &Description, parent: &Memory) -> ApiResult<Shape> {
    let check = |holds, otherwise| require(holds, CL_INVALID_IMAGE_DESCRIPTOR, otherwise);
    let Some(other) = parent.image().map(|image| image.shape) else {
        check(parent.is_buffer(), "an image cannot be made from a pipe")?;
        require(shape.bytes() <= parent.size, CL_INVALID_IMAGE_SIZE, "the image is larger than its buffer")?;
        return Ok(shape);
    };
    let is_alike = [shape.image_type, other.image_type] == [CL_MEM_OBJECT_IMAGE2D; 2]
        && shape.size == other.size
        && [0, other.pitches[0]].contains(&description.pitches[0]);
    check(is_alike, "an image made from another must be 2D and of the same size")?;
    let is_compatible = shape.format.channel_type == other.format.channel_type
        && linear_order(shape.format.order) == linear_order(other.format.order);
    require(is_compatible, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the formats of the two images are not compatible")?;
    Ok(Shape { pitches: other.pitches, ..shape })
}

/// The plain order with the same channels.
fn linear_order(order: cl_channel_order) -> cl_channel_order {
    match order {
        CL_sRGBA => CL_RGBA,
        CL_sBGRA => CL_BGRA,
        CL_sRGBx => CL_RGBx,
        CL_DEPTH => CL_R,
        _ => order,
    }
}

fn suits(format: Format, image_type: cl_mem_object_type) -> bool {
    let is_2d = matches!(image_type, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY);
    format.is_supported() && (is_2d || format.order != CL_DEPTH)
}

#[entry_point(clGetSupportedImageFormats)]
fn get_supported_image_formats(
    context: Id<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    out: OutList<Format>,
) -> ApiResult<()> {
    context.get()?;
    check_flags(flags)?;
    require(TYPES.contains(&image_type), CL_INVALID_VALUE, "that is not a type of image")?;
    out.require_room()?;
    out.put_some(Format::supported().filter(|&format| suits(format, image_type)).collect::<Vec<_>>().into_iter());
    Ok(())
}

#[entry_point(clGetImageInfo)]
fn get_image_info(memory: Id<Memory>, name: cl_image_info, out: InfoOut) -> ApiResult<Answered> {
    let memory = memory.get()?;
    let shape = memory.image().or_refuse(CL_INVALID_MEM_OBJECT, "that memory object is not an image")?.shape;
    let size_for = |types: &[cl_mem_object_type], axis: usize| {
        if types.contains(&shape.image_type) { shape.size[axis] } else { 0 }
    };
    match name {
        CL_IMAGE_FORMAT => out.put::<Format>(shape.format),
        CL_IMAGE_ELEMENT_SIZE => out.put::<usize>(shape.format.pixel_bytes()),
        CL_IMAGE_ROW_PITCH => out.put::<usize>(shape.pitches[0]),
        CL_IMAGE_SLICE_PITCH => out.put::<usize>(reported_slice_pitch(shape.image_type, shape.pitches)),
        CL_IMAGE_WIDTH => out.put::<usize>(shape.size[0]),
        CL_IMAGE_HEIGHT => {
            out.put(size_for(&[CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D], 1))
        }
        CL_IMAGE_DEPTH => out.put(size_for(&[CL_MEM_OBJECT_IMAGE3D], 2)),
        CL_IMAGE_ARRAY_SIZE => out.put(size_for(&[CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY], 2)),
        CL_IMAGE_BUFFER => out.put(memory.parent().map_or(Id::NULL, id_of)),
        CL_IMAGE_NUM_MIP_LEVELS => out.put::<cl_uint>(shape.mip_levels),
        CL_IMAGE_NUM_SAMPLES => out.put::<cl_uint>(0),
        _ => Err(ApiError::unknown_query(name)),
    }
}
