//! Runs a case on a driver, and compares its buffers with the oracle's after each launch.

use std::collections::BTreeMap;

use jetcl_conformance::{Arg, Error, Grid, Memory, Session};

use crate::case::*;
use crate::oracle::Expected;
use crate::print::{OPTIONS, source};

const HUGE_BUFFER: usize = 1 << 31;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("after launch {launch}, a{array}[{index}] is {actual:#x} and should be {expected:#x}")]
    Mismatch { launch: usize, array: usize, index: usize, actual: u64, expected: u64 },
    #[error(transparent)]
    Refused(#[from] Error),
}

impl Launch {
    fn grid(&self) -> Grid {
        let sizes = |sizes: [u64; 3]| sizes[..self.dimensions].iter().map(|&size| size as usize).collect();
        Grid { global: sizes(self.global), local: self.local.map_or(Vec::new(), sizes), offset: sizes(self.offset) }
    }
}

fn to_bytes(element: Scalar, contents: &[u64]) -> Vec<u8> {
    contents.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(element.bytes())).collect()
}

pub fn check(session: &Session, case: &Case, expected: &Expected) -> Result<(), Failure> {
    let kernel = session.build(&source(case, expected), OPTIONS)?.kernel("k")?;
    let size = |array: usize| expected.lengths[array] * case.arrays[array].element.bytes();
    let mut buffers: BTreeMap<usize, Memory> = BTreeMap::new();
    for array in (0..case.arrays.len()).filter(|&array| case.arrays[array].space.is_buffer()) {
        let is_huge = case.has_huge_buffers && case.arrays[array].space == Space::Global;
        buffers.insert(array, session.empty_buffer(if is_huge { HUGE_BUFFER } else { size(array) })?);
    }
    for (number, (launch, states)) in case.launches.iter().zip(expected.contents.windows(2)).enumerate() {
        let argument = |array: usize| match case.arrays[array].space {
            Space::LocalArgument => Some(Arg::Local(size(array))),
            _ => buffers.get(&launch.buffer_of(array)).map(Memory::arg),
        };
        let arrays = (0..case.arrays.len()).filter_map(argument);
        kernel.set_args(&arrays.chain(launch.parameters.iter().map(Arg::value)).collect::<Vec<_>>())?;
        for _ in 0..launch.runs {
            for (&array, buffer) in &buffers {
                session.write(buffer, &to_bytes(case.arrays[array].element, &states[0][array]))?;
            }
            session.launch(&kernel, &launch.grid())?.wait()?;
            for (&array, buffer) in &buffers {
                let (element, bytes) = (case.arrays[array].element, session.read_part::<u8>(buffer, 0, size(array))?);
                let number_in = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                let mut pairs =
                    bytes.chunks(element.bytes()).map(number_in).zip(states[1][array].iter().copied()).enumerate();
                if let Some((index, (actual, expected))) = pairs.find(|(_, (a, b))| !element.is_same(*a, *b)) {
                    return Err(Failure::Mismatch { launch: number, array, index, actual, expected });
                }
            }
        }
    }
    Ok(())
}

/// The case as a file for `tests/kernels`. What that format cannot say goes in comments.
pub fn test_file(case: &Case, expected: &Expected) -> String {
    let mut text = format!("//> options {OPTIONS}\n");
    if case.has_huge_buffers {
        text += &format!("// Each global buffer has {HUGE_BUFFER} bytes.\n");
    }
    for (launch, states) in case.launches.iter().zip(expected.contents.windows(2)) {
        let size = |sizes: &[usize]| sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("x");
        let grid = launch.grid();
        let local = launch.local.map_or(String::new(), |_| format!(" local {}", size(&grid.local)));
        text += &launch
            .alias
            .map_or(String::new(), |(array, other)| format!("// Here a{array} is the same buffer as a{other}.\n"));
        text += &format!("//> launch k {}{local} offset {}\n", size(&grid.global), size(&grid.offset));
        for (index, array) in case.arrays.iter().enumerate() {
            let [before, after] = [0, 1].map(|state| numbers(array.element, &states[state][index]));
            let change = if before == after { String::new() } else { format!(" -> {after}") };
            if array.space.is_buffer() {
                text += &format!("//> buffer {} {before}{change}\n", array.element.times(1));
            } else if array.space == Space::LocalArgument {
                text += &format!("//> local {}\n", expected.lengths[index] * array.element.bytes());
            }
        }
        text.extend(launch.parameters.iter().map(|value| format!("//> value int {value}\n")));
    }
    text + &source(case, expected)
}

fn numbers(ty: Scalar, values: &[u64]) -> String {
    let number = |run: &[u64]| {
        let number = if ty.is_float() { format!("{:?}", ty.real(run[0])) } else { ty.integer(run[0]).to_string() };
        if run.len() > 1 { format!("{number}*{}", run.len()) } else { number }
    };
    values.chunk_by(|a, b| a == b).map(number).collect::<Vec<_>>().join(" ")
}
