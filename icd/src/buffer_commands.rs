//! Reading, writing, copying, filling and mapping buffers.

use std::sync::Arc;

use jetcl_runtime::context::Context;
use jetcl_runtime::memory::Memory;
use jetcl_runtime::queue::Queue;
use jetcl_runtime::transfer::Transfer;
use opencl_sys::*;

use crate::buffer::buffer_in;
use crate::error::{ApiResult, require};
use crate::ffi::{BytesThenSize, HostPointer, Id, entry_point};
use crate::memory::{HostAccess, check_host_access, map};
use crate::queue::Schedule;
use crate::region::{Rectangle, Triple, disjoint_copy, host_transfer, pattern_fill, read_region};

/// One side of a command on rectangles: its origin and its pitches.
pub(crate) type Side<'a> = (Triple<'a>, [usize; 2]);

pub(crate) fn copy_buffer(
    context: &Arc<Context>,
    [source, target]: [Id<Memory>; 2],
    [source_offset, target_offset]: [usize; 2],
    size: usize,
) -> ApiResult<Transfer> {
    let (source, target) = (buffer_in(context, source)?, buffer_in(context, target)?);
    let source = Rectangle::range(source_offset, size)?.in_buffer(source)?;
    disjoint_copy(source, Rectangle::range(target_offset, size)?.in_buffer(target)?, [size, 1, 1])
}

pub(crate) fn copy_buffer_rect(
    context: &Arc<Context>,
    [source, target]: [Id<Memory>; 2],
    [from, to]: [Side<'_>; 2],
    region: Triple<'_>,
) -> ApiResult<Transfer> {
    let (source, target) = (buffer_in(context, source)?, buffer_in(context, target)?);
    let (region, is_same) = (read_region(region)?, Arc::ptr_eq(&source, &target));
    let source = Rectangle::of_whole_rows(from.0, region, from.1)?.in_buffer(source)?;
    let target = Rectangle::of_whole_rows(to.0, region, to.1)?.in_buffer(target)?;
    let shares_a_pitch = (0..2).any(|axis| source.at().pitches[axis] == target.at().pitches[axis]);
    require(!is_same || shares_a_pitch, CL_INVALID_VALUE, "one buffer is given two sets of pitches")?;
    disjoint_copy(source, target, region)
}

pub(crate) fn fill_buffer(
    context: &Arc<Context>,
    buffer: Id<Memory>,
    pattern: &BytesThenSize,
    offset: usize,
    size: usize,
) -> ApiResult<Transfer> {
    let buffer = buffer_in(context, buffer)?;
    pattern_fill(pattern, Rectangle::range(offset, size)?.in_buffer(buffer)?, offset, size)
}

fn access_range(
    context: &Arc<Context>,
    access: HostAccess,
    buffer: Id<Memory>,
    (offset, size): (usize, usize),
    host: HostPointer,
) -> ApiResult<Transfer> {
    let buffer = buffer_in(context, buffer)?;
    check_host_access(&buffer, access)?;
    Ok(host_transfer(access, Rectangle::range(offset, size)?.in_buffer(buffer)?, host.linear()?, [size, 1, 1]))
}

fn access_rect(
    context: &Arc<Context>,
    access: HostAccess,
    buffer: Id<Memory>,
    [in_buffer, on_host]: [Side<'_>; 2],
    region: Triple<'_>,
    host: HostPointer,
) -> ApiResult<Transfer> {
    let buffer = buffer_in(context, buffer)?;
    check_host_access(&buffer, access)?;
    let region = read_region(region)?;
    let buffer = Rectangle::of_whole_rows(in_buffer.0, region, in_buffer.1)?.in_buffer(buffer)?;
    Ok(host_transfer(access, buffer, Rectangle::of_whole_rows(on_host.0, region, on_host.1)?.on_host(host)?, region))
}

#[entry_point(clEnqueueReadBuffer)]
fn enqueue_read_buffer(
    queue: Id<Queue>,
    buffer: Id<Memory>,
    is_blocking: cl_bool,
    offset: usize,
    size: usize,
    host: HostPointer,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let transfer = access_range(&queue.context, HostAccess::Read, buffer, (offset, size), host)?;
    schedule.blocking(is_blocking).enqueue(&queue, CL_COMMAND_READ_BUFFER, transfer)
}

#[entry_point(clEnqueueWriteBuffer)]
fn enqueue_write_buffer(
    queue: Id<Queue>,
    buffer: Id<Memory>,
    is_blocking: cl_bool,
    offset: usize,
    size: usize,
    host: HostPointer,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let transfer = access_range(&queue.context, HostAccess::Write, buffer, (offset, size), host)?;
    schedule.blocking(is_blocking).enqueue(&queue, CL_COMMAND_WRITE_BUFFER, transfer)
}

#[entry_point(clEnqueueReadBufferRect)]
fn enqueue_read_buffer_rect(
    queue: Id<Queue>,
    buffer: Id<Memory>,
    is_blocking: cl_bool,
    buffer_origin: Triple<'_>,
    host_origin: Triple<'_>,
    region: Triple<'_>,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: HostPointer,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let sides =
        [(buffer_origin, [buffer_row_pitch, buffer_slice_pitch]), (host_origin, [host_row_pitch, host_slice_pitch])];
    let transfer = access_rect(&queue.context, HostAccess::Read, buffer, sides, region, host)?;
    schedule.blocking(is_blocking).enqueue(&queue, CL_COMMAND_READ_BUFFER_RECT, transfer)
}

#[entry_point(clEnqueueWriteBufferRect)]
fn enqueue_write_buffer_rect(
    queue: Id<Queue>,
    buffer: Id<Memory>,
    is_blocking: cl_bool,
    buffer_origin: Triple<'_>,
    host_origin: Triple<'_>,
    region: Triple<'_>,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: HostPointer,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let sides =
        [(buffer_origin, [buffer_row_pitch, buffer_slice_pitch]), (host_origin, [host_row_pitch, host_slice_pitch])];
    let transfer = access_rect(&queue.context, HostAccess::Write, buffer, sides, region, host)?;
    schedule.blocking(is_blocking).enqueue(&queue, CL_COMMAND_WRITE_BUFFER_RECT, transfer)
}

#[entry_point(clEnqueueCopyBuffer)]
fn enqueue_copy_buffer(
    queue: Id<Queue>,
    source: Id<Memory>,
    target: Id<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let transfer = copy_buffer(&queue.context, [source, target], [source_offset, target_offset], size)?;
    schedule.enqueue(&queue, CL_COMMAND_COPY_BUFFER, transfer)
}

#[entry_point(clEnqueueCopyBufferRect)]
fn enqueue_copy_buffer_rect(
    queue: Id<Queue>,
    source: Id<Memory>,
    target: Id<Memory>,
    source_origin: Triple<'_>,
    target_origin: Triple<'_>,
    region: Triple<'_>,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let from = (source_origin, [source_row_pitch, source_slice_pitch]);
    let to = (target_origin, [target_row_pitch, target_slice_pitch]);
    let transfer = copy_buffer_rect(&queue.context, [source, target], [from, to], region)?;
    schedule.enqueue(&queue, CL_COMMAND_COPY_BUFFER_RECT, transfer)
}

#[entry_point(clEnqueueFillBuffer)]
fn enqueue_fill_buffer(
    queue: Id<Queue>,
    buffer: Id<Memory>,
    pattern: BytesThenSize,
    offset: usize,
    size: usize,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    schedule.enqueue(&queue, CL_COMMAND_FILL_BUFFER, fill_buffer(&queue.context, buffer, &pattern, offset, size)?)
}

#[entry_point(clEnqueueMapBuffer)]
fn enqueue_map_buffer(
    queue: Id<Queue>,
    buffer: Id<Memory>,
    is_blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    schedule: Schedule,
) -> ApiResult<usize> {
    let queue = queue.get()?;
    let buffer = buffer_in(&queue.context, buffer)?;
    require(size > 0, CL_INVALID_VALUE, "the size is 0")?;
    let address = Rectangle::range(offset, size)?.in_buffer(buffer.clone())?.at().address;
    map(&queue, CL_COMMAND_MAP_BUFFER, buffer, flags, address, schedule.blocking(is_blocking))
}
