//! The launch block, which is all that generated code is told of a launch: the words of the queries, then the
//! arguments, then for each argument how many bytes can be reached from it, and last the checker's address.

use jetcl_ir::{Kernel, Query};
use smallvec::SmallVec;

use crate::facts::Job;

const SERVICES: usize = 12;
const ARGUMENTS: usize = 16;
/// Generated code reads this far from the arguments' start in place of an access that is masked off.
const LEAST_ARGUMENT_WORDS: usize = 16;

pub(crate) type Block = SmallVec<[u64; 40]>;

/// Where a query's answer is, in bytes, if it is in the block.
pub(crate) fn query_offset(query: Query, dimension: u8) -> Option<i64> {
    let first = match query {
        Query::GlobalSize => 0,
        Query::EnqueuedLocalSize => 3,
        Query::NumGroups => 6,
        Query::GlobalOffset => 9,
        Query::Services => SERVICES as i64,
        _ => return None,
    };
    Some(8 * (first + i64::from(dimension)))
}

pub(crate) fn argument_offset(offset: u32) -> i64 {
    8 * ARGUMENTS as i64 + i64::from(offset)
}

/// Where the reach of an argument is, counted like an argument's offset.
pub(crate) fn reach_offset(kernel: &Kernel, arg: usize) -> u32 {
    kernel.argument_bytes.next_multiple_of(8) + 8 * arg as u32
}

pub(crate) fn checker_offset(kernel: &Kernel) -> u32 {
    reach_offset(kernel, kernel.args.len())
}

/// The argument block that a launch block was filled from.
pub(crate) fn arguments(block: &Block) -> Vec<u8> {
    block[ARGUMENTS..].iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub(crate) fn services(block: &Block) -> usize {
    block[SERVICES] as usize
}

/// The block of a launch that runs over a range in groups of a size, and how many of them there are.
pub(crate) fn fill(job: &Job<'_>, global: [u64; 3], local: [u64; 3], checker: usize) -> (Block, u64) {
    let (range, kernel) = (&job.launch.range, job.kernel);
    let groups = [0, 1, 2].map(|axis| global[axis].div_ceil(local[axis]));
    let words = (checker_offset(kernel) as usize / 8 + 1).max(LEAST_ARGUMENT_WORDS);
    let mut block: Block = smallvec::smallvec![0; ARGUMENTS + words];
    block[..12].copy_from_slice([global, local, groups, range.offset].as_flattened());
    block[ARGUMENTS + checker_offset(kernel) as usize / 8] = checker as u64;
    block[SERVICES] = job.launch.services as u64;
    for (word, offset) in block[ARGUMENTS..].iter_mut().zip((0..kernel.argument_bytes).step_by(8)) {
        *word = job.read(offset, (kernel.argument_bytes - offset).min(8) as u8);
    }
    for extent in job.launch.extents {
        block[ARGUMENTS + reach_offset(kernel, extent.arg as usize) as usize / 8] = job.reach(extent);
    }
    (block, groups.iter().fold(1, |units, &count| units.saturating_mul(count)))
}
