//! Samplers.

use std::sync::Arc;

use jetcl_runtime::context::Context;
use jetcl_runtime::handle::Handle;
use jetcl_runtime::sampler::Sampler;
use opencl_sys::*;

use crate::error::{ApiError, ApiResult, require};
use crate::ffi::{Answered, Id, InfoOut, Object, Properties, entry_point, id_of};

/// Each property, with its default. The levels of detail are the bits of floats.
const DEFAULTS: [(cl_sampler_info, cl_uint); 6] = [
    (CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
    (CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
    (CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST),
    (CL_SAMPLER_MIP_FILTER_MODE, CL_FILTER_NEAREST),
    (CL_SAMPLER_LOD_MIN, 0),
    (CL_SAMPLER_LOD_MAX, f32::MAX.to_bits()),
];

#[entry_point(clCreateSampler)]
fn create_sampler(
    context: Id<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> ApiResult<Arc<Sampler>> {
    let mut values = DEFAULTS.map(|(_, default)| default);
    values[..3].copy_from_slice(&[normalized, addressing, filter]);
    new_sampler(context.share()?, values, Vec::new())
}

#[entry_point(clCreateSamplerWithProperties)]
fn create_sampler_with_properties(context: Id<Context>, properties: Properties<u64>) -> ApiResult<Arc<Sampler>> {
    let context = context.share()?;
    let list = properties.pairs(&DEFAULTS.map(|(name, _)| name.into()), CL_INVALID_VALUE)?;
    let narrow = |value: u64| value.try_into().unwrap_or(cl_uint::MAX);
    new_sampler(context, DEFAULTS.map(|(name, default)| list.get(name.into()).map_or(default, narrow)), list.0)
}

fn new_sampler(context: Arc<Context>, values: [cl_uint; 6], properties: Vec<u64>) -> ApiResult<Arc<Sampler>> {
    let [normalized, addressing, filter, level_filter, least, greatest] = values;
    let is_valid = normalized <= CL_TRUE
        && (CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&addressing)
        && [filter, level_filter].iter().all(|filter| [CL_FILTER_NEAREST, CL_FILTER_LINEAR].contains(filter));
    require(is_valid, CL_INVALID_VALUE, "a mode is not valid")?;
    let (handle, is_normalized, detail) =
        (Handle::default(), normalized == CL_TRUE, [least, greatest].map(f32::from_bits));
    Ok(Arc::new(Sampler { handle, context, is_normalized, addressing, filter, level_filter, detail, properties }))
}

#[entry_point(clRetainSampler)]
fn retain_sampler(sampler: Id<Sampler>) -> ApiResult<()> {
    sampler.retain()
}

#[entry_point(clReleaseSampler)]
fn release_sampler(sampler: Id<Sampler>) -> ApiResult<()> {
    sampler.release()
}

#[entry_point(clGetSamplerInfo)]
fn get_sampler_info(sampler: Id<Sampler>, name: cl_sampler_info, out: InfoOut) -> ApiResult<Answered> {
    let sampler = sampler.get()?;
    match name {
        CL_SAMPLER_REFERENCE_COUNT => out.put::<cl_uint>(sampler.app_refs()),
        CL_SAMPLER_CONTEXT => out.put(id_of(&sampler.context)),
        CL_SAMPLER_NORMALIZED_COORDS => out.put_bool(sampler.is_normalized),
        CL_SAMPLER_ADDRESSING_MODE => out.put::<cl_addressing_mode>(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => out.put::<cl_filter_mode>(sampler.filter),
        CL_SAMPLER_MIP_FILTER_MODE => out.put::<cl_filter_mode>(sampler.level_filter),
        CL_SAMPLER_LOD_MIN => out.put::<cl_float>(sampler.detail[0]),
        CL_SAMPLER_LOD_MAX => out.put::<cl_float>(sampler.detail[1]),
        CL_SAMPLER_PROPERTIES => out.put_all::<cl_sampler_properties>(&sampler.properties),
        _ => Err(ApiError::unknown_query(name)),
    }
}
