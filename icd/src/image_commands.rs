//! Reading, writing, copying, filling and mapping images.

use std::sync::Arc;

use jetcl_runtime::context::Context;
use jetcl_runtime::image::{Image, Shape};
use jetcl_runtime::memory::Memory;
use jetcl_runtime::queue::Queue;
use jetcl_runtime::transfer::{Place, Transfer};
use opencl_sys::*;

use crate::buffer::buffer_in;
use crate::error::{ApiResult, OrRefuse, require};
use crate::ffi::{Array, HostPointer, Id, Out, entry_point};
use crate::image::{has_slices, reported_slice_pitch};
use crate::memory::{HostAccess, check_host_access, map, memory_in};
use crate::queue::Schedule;
use crate::region::{Rectangle, Triple, disjoint_copy, host_transfer, read_region};

/// A box of pixels in one level of an image.
pub(crate) struct Window {
    image: Arc<Memory>,
    shape: Shape,
    pub(crate) place: Place,
    /// Bytes in a row, rows in a slice, and slices.
    pub(crate) bytes: [usize; 3],
}

/// Coordinates, followed by a level if the image has several.
pub(crate) type Origin = Array<usize>;

impl Window {
    /// Takes columns, rows and slices.
    pub(crate) fn new(memory: Arc<Memory>, level: usize, origin: [usize; 3], size: [usize; 3]) -> ApiResult<Window> {
        let image = image_of(&memory)?;
        let level = image.levels.get(level).or_refuse(CL_INVALID_MIP_LEVEL, "the image has no such level")?;
        let fits =
            |axis: usize| origin[axis].checked_add(size[axis]).is_some_and(|end| end <= level.size[axis] as usize);
        require((0..3).all(fits), CL_INVALID_VALUE, "the region ends beyond the image")?;
        // SAFETY: the box has just been found to lie in the image.
        let place = unsafe { Place::new(level.at(origin), Some(memory.clone())) };
        let bytes = [size[0] * level.format.pixel_bytes(), size[1], size[2]];
        Ok(Window { shape: image.shape, image: memory, place, bytes })
    }

    /// Takes the application's origin and region, in which a 1D array's layers come second.
    fn read(context: &Arc<Context>, image: Id<Memory>, origin: &Origin, region: Triple<'_>) -> ApiResult<Window> {
        let memory = memory_in(context, image)?;
        let shape = image_of(&memory)?.shape;
        let level_index = (shape.mip_levels > 1).then_some(match shape.image_type {
            CL_MEM_OBJECT_IMAGE1D => 1,
            CL_MEM_OBJECT_IMAGE1D_ARRAY | CL_MEM_OBJECT_IMAGE2D => 2,
            _ => 3,
        });
        // SAFETY: an origin has three elements, and a fourth where that holds the level.
        let given = unsafe { origin.read(if level_index == Some(3) { 4 } else { 3 }) };
        let given = given.or_refuse(CL_INVALID_VALUE, "an origin is NULL")?;
        let origin = [0, 1, 2].map(|axis| if level_index == Some(axis) { 0 } else { given[axis] });
        let arrange =
            |[x, y, z]: [usize; 3]| if shape.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY { [x, z, y] } else { [x, y, z] };
        Window::new(memory, level_index.map_or(0, |index| given[index]), arrange(origin), arrange(read_region(region)?))
    }

    /// The same box with its pixels side by side in a buffer.
    fn packed_in(&self, context: &Arc<Context>, buffer: Id<Memory>, offset: usize) -> ApiResult<Place> {
        let buffer = buffer_in(context, buffer)?;
        let is_own = self.image.parent().is_some_and(|parent| Arc::ptr_eq(parent, &buffer));
        require(!is_own, CL_INVALID_MEM_OBJECT, "the image was made from that buffer")?;
        Rectangle::new(Some(&[offset, 0, 0]), self.bytes, [0, 0])?.in_buffer(buffer)
    }

    fn access(self, access: HostAccess, host: HostPointer, pitches: [usize; 2]) -> ApiResult<Transfer> {
        check_host_access(&self.image, access)?;
        let pitches = [pitches[0], reported_slice_pitch(self.shape.image_type, pitches)];
        let host = Rectangle::new(Some(&[0; 3]), self.bytes, pitches)?.on_host(host)?;
        Ok(host_transfer(access, self.place, host, self.bytes))
    }
}

fn image_of(memory: &Memory) -> ApiResult<&Image> {
    memory.image().or_refuse(CL_INVALID_MEM_OBJECT, "that memory object is not an image")
}

pub(crate) fn copy_image(
    context: &Arc<Context>,
    [source, target]: [Id<Memory>; 2],
    [source_origin, target_origin]: [Origin; 2],
    region: Triple<'_>,
) -> ApiResult<Transfer> {
    let format_of = |image| memory_in(context, image).and_then(|memory| Ok(image_of(&memory)?.shape.format));
    require(format_of(source)? == format_of(target)?, CL_IMAGE_FORMAT_MISMATCH, "the images' formats differ")?;
    let source = Window::read(context, source, &source_origin, region)?;
    let target = Window::read(context, target, &target_origin, region)?;
    // The layers of a 1D array are its slices, and meet the rows of any other image.
    let region = read_region(region)?;
    let bytes = [source.bytes[0], region[1], region[2]];
    let [source, target] = [source, target].map(|window| match window.shape.image_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => window.place.with_slices_as_rows(),
        _ => window.place,
    });
    disjoint_copy(source, target, bytes)
}

pub(crate) fn copy_image_to_buffer(
    context: &Arc<Context>,
    (image, origin, region): (Id<Memory>, Origin, Triple<'_>),
    (buffer, offset): (Id<Memory>, usize),
) -> ApiResult<Transfer> {
    let window = Window::read(context, image, &origin, region)?;
    let buffer = window.packed_in(context, buffer, offset)?;
    Ok(Transfer::copy(window.place, buffer, window.bytes))
}

pub(crate) fn copy_buffer_to_image(
    context: &Arc<Context>,
    (buffer, offset): (Id<Memory>, usize),
    (image, origin, region): (Id<Memory>, Origin, Triple<'_>),
) -> ApiResult<Transfer> {
    let window = Window::read(context, image, &origin, region)?;
    Ok(Transfer::copy(window.packed_in(context, buffer, offset)?, window.place, window.bytes))
}

pub(crate) fn fill_image(
    context: &Arc<Context>,
    color: Array<[u8; 4]>,
    (image, origin, region): (Id<Memory>, Origin, Triple<'_>),
) -> ApiResult<Transfer> {
    let window = Window::read(context, image, &origin, region)?;
    let format = window.shape.format;
    // SAFETY: a colour has four components, or one if it is a depth.
    let color = unsafe { color.read(if format.order == CL_DEPTH { 1 } else { 4 }) };
    let color = color.or_refuse(CL_INVALID_VALUE, "the colour is NULL")?;
    let color = [0, 1, 2, 3].map(|index| color.get(index).copied().map_or(0, u32::from_ne_bytes));
    Ok(Transfer::fill(&format.encode(color), window.place, window.bytes))
}

#[entry_point(clEnqueueReadImage)]
fn enqueue_read_image(
    queue: Id<Queue>,
    image: Id<Memory>,
    is_blocking: cl_bool,
    origin: Origin,
    region: Triple<'_>,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let window = Window::read(&queue.context, image, &origin, region)?;
    let transfer = window.access(HostAccess::Read, host, [row_pitch, slice_pitch])?;
    schedule.blocking(is_blocking).enqueue(&queue, CL_COMMAND_READ_IMAGE, transfer)
}

#[entry_point(clEnqueueWriteImage)]
fn enqueue_write_image(
    queue: Id<Queue>,
    image: Id<Memory>,
    is_blocking: cl_bool,
    origin: Origin,
    region: Triple<'_>,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let window = Window::read(&queue.context, image, &origin, region)?;
    let transfer = window.access(HostAccess::Write, host, [row_pitch, slice_pitch])?;
    schedule.blocking(is_blocking).enqueue(&queue, CL_COMMAND_WRITE_IMAGE, transfer)
}

#[entry_point(clEnqueueCopyImage)]
fn enqueue_copy_image(
    queue: Id<Queue>,
    source: Id<Memory>,
    target: Id<Memory>,
    source_origin: Origin,
    target_origin: Origin,
    region: Triple<'_>,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let transfer = copy_image(&queue.context, [source, target], [source_origin, target_origin], region)?;
    schedule.enqueue(&queue, CL_COMMAND_COPY_IMAGE, transfer)
}

#[entry_point(clEnqueueCopyImageToBuffer)]
fn enqueue_copy_image_to_buffer(
    queue: Id<Queue>,
    image: Id<Memory>,
    buffer: Id<Memory>,
    origin: Origin,
    region: Triple<'_>,
    offset: usize,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let transfer = copy_image_to_buffer(&queue.context, (image, origin, region), (buffer, offset))?;
    schedule.enqueue(&queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, transfer)
}

#[entry_point(clEnqueueCopyBufferToImage)]
fn enqueue_copy_buffer_to_image(
    queue: Id<Queue>,
    buffer: Id<Memory>,
    image: Id<Memory>,
    offset: usize,
    origin: Origin,
    region: Triple<'_>,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let transfer = copy_buffer_to_image(&queue.context, (buffer, offset), (image, origin, region))?;
    schedule.enqueue(&queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, transfer)
}

#[entry_point(clEnqueueFillImage)]
fn enqueue_fill_image(
    queue: Id<Queue>,
    image: Id<Memory>,
    color: Array<[u8; 4]>,
    origin: Origin,
    region: Triple<'_>,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    schedule.enqueue(&queue, CL_COMMAND_FILL_IMAGE, fill_image(&queue.context, color, (image, origin, region))?)
}

#[entry_point(clEnqueueMapImage)]
fn enqueue_map_image(
    queue: Id<Queue>,
    image: Id<Memory>,
    is_blocking: cl_bool,
    flags: cl_map_flags,
    origin: Origin,
    region: Triple<'_>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    schedule: Schedule,
) -> ApiResult<usize> {
    let queue = queue.get()?;
    let window = Window::read(&queue.context, image, &origin, region)?;
    let (at, image_type) = (window.place.at(), window.shape.image_type);
    let has_outputs = row_pitch.is_wanted() && (slice_pitch.is_wanted() || !has_slices(image_type));
    require(has_outputs, CL_INVALID_VALUE, "there is nowhere to put a pitch")?;
    row_pitch.set(at.pitches[0]);
    slice_pitch.set(reported_slice_pitch(image_type, at.pitches));
    map(&queue, CL_COMMAND_MAP_IMAGE, window.image, flags, at.address, schedule.blocking(is_blocking))
}
