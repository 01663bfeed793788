//! Runs a case on a driver, and compares its buffers with the oracle's after each launch.

use jetcl_conformance::{Arg, Error, Grid, Memory, Session};

use crate::case::*;
use crate::oracle::Expected;
use crate::print::{OPTIONS, source};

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

fn is_buffer(array: &Array) -> bool {
    matches!(array.space, Space::Global | Space::Constant)
}

pub fn check(session: &Session, case: &Case, expected: &Expected) -> Result<(), Failure> {
    let kernel = session.build(&source(case, &expected.lengths), OPTIONS)?.kernel("k")?;
    let mut buffers: Vec<Option<Memory>> = Vec::new();
    for (array, contents) in case.arrays.iter().zip(&expected.contents[0]) {
        let bytes = contents.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(array.element.bytes()));
        buffers.push(is_buffer(array).then(|| session.buffer(&bytes.collect::<Vec<u8>>())).transpose()?);
    }
    for (number, (launch, after)) in case.launches.iter().zip(&expected.contents[1..]).enumerate() {
        let argument = |(index, array): (usize, &Array)| match array.space {
            Space::LocalArgument => Some(Arg::Local(expected.lengths[index] * array.element.bytes())),
            _ => buffers[launch.alias.filter(|alias| alias.0 == index).map_or(index, |alias| alias.1)]
                .as_ref()
                .map(Memory::arg),
        };
        let arrays = case.arrays.iter().enumerate().filter_map(argument);
        kernel.set_args(&arrays.chain(launch.parameters.iter().map(Arg::value)).collect::<Vec<_>>())?;
        session.launch(&kernel, &launch.grid())?.wait()?;
        for (array, buffer) in buffers.iter().enumerate() {
            let (Some(buffer), element) = (buffer, case.arrays[array].element) else { continue };
            let bytes: Vec<u8> = session.read(buffer)?;
            let values = bytes
                .chunks(element.bytes())
                .map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
            let mut pairs = values.zip(after[array].iter().copied()).enumerate();
            if let Some((index, (actual, expected))) =
                pairs.find(|&(_, (actual, expected))| !element.is_same(actual, expected))
            {
                return Err(Failure::Mismatch { launch: number, array, index, actual, expected });
            }
        }
    }
    Ok(())
}

/// The case as a file for `tests/kernels`. That format has no way to pass one buffer twice, so a comment says it.
pub fn test_file(case: &Case, expected: &Expected) -> String {
    let mut text = format!("//> options {OPTIONS}\n");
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
            if is_buffer(array) {
                text += &format!("//> buffer {} {before}{change}\n", array.element.times(1));
            } else if array.space == Space::LocalArgument {
                text += &format!("//> local {}\n", expected.lengths[index] * array.element.bytes());
            }
        }
        text.extend(launch.parameters.iter().map(|value| format!("//> value int {value}\n")));
    }
    text + &source(case, &expected.lengths)
}

fn numbers(ty: Scalar, values: &[u64]) -> String {
    let number = |run: &[u64]| {
        let number = if ty.is_float() { format!("{:?}", ty.real(run[0])) } else { ty.integer(run[0]).to_string() };
        if run.len() > 1 { format!("{number}*{}", run.len()) } else { number }
    };
    values.chunk_by(|a, b| a == b).map(number).collect::<Vec<_>>().join(" ")
}
