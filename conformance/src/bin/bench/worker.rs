//! Times one case on one driver. It has a process to itself, so that drivers neither meet nor take the run down.

use std::path::Path;
use std::time::{Duration, Instant};

use jetcl_conformance::sys::CL_MEM_OBJECT_IMAGE2D;
use jetcl_conformance::{Arg, Driver, Grid, Memory, Session};

use crate::Outcome;
use crate::case::{Case, Input};

/// Prints the least time of a launch and the time to build, in seconds, and saves the outputs of the last launch.
pub fn measure(library: &Path, case: &Case, patience: Duration, outputs: &Path) -> Outcome<()> {
    let session = Session::new(Driver::open(library)?)?;
    warm_up(&session)?;
    let start = Instant::now();
    let kernel = session.build(&case.source, &case.options)?.kernel("k")?;
    let built = start.elapsed();
    let upload = || -> Outcome<Vec<Option<Memory>>> {
        let memory = case
            .inputs
            .iter()
            .zip(0..)
            .map(|(input, seed)| allocate(&session, input, seed))
            .collect::<Outcome<Vec<_>>>()?;
        let args = case.inputs.iter().zip(&memory).map(|pair| match pair {
            (Input::Value(bytes), _) => Arg::Bytes(bytes),
            (Input::Local(bytes), _) => Arg::Local(*bytes),
            (_, memory) => memory.as_ref().map_or(Arg::Null, Memory::arg),
        });
        kernel.set_args(&args.collect::<Vec<_>>())?;
        Ok(memory)
    };
    let launch = || -> Outcome<Duration> {
        let start = Instant::now();
        session.launch(&kernel, &case.grid)?.wait()?;
        Ok(start.elapsed())
    };

    let memory = upload()?;
    let (first, mut times, start) = (launch()?, Vec::new(), Instant::now());
    while start.elapsed() < patience || times.len() < 4 {
        times.push(launch()?);
    }
    // A driver that compiles at the first launch pays for it there.
    let build = built + first.saturating_sub(times[0].min(times[1]));
    println!("{} {}", times.iter().min().unwrap_or(&first).as_secs_f64(), build.as_secs_f64());

    drop(memory);
    let memory = upload()?;
    launch()?;
    for (index, pair) in case.inputs.iter().zip(&memory).enumerate() {
        if let (Input::Memory { image, is_output: true, .. }, Some(memory)) = pair {
            let bytes: Vec<u8> = match image {
                // SAFETY: the image was made with this size.
                Some((_, size)) => unsafe { session.read_image(memory, *size) },
                None => session.read(memory),
            }?;
            std::fs::write(outputs.join(index.to_string()), bytes)?;
        }
    }
    Ok(())
}

/// Keeps the driver's start-up out of the first build's time.
fn warm_up(session: &Session) -> Outcome<()> {
    let kernel = session.build("kernel void k(global float *x) { *x = sqrt(*x); }", "")?.kernel("k")?;
    let buffer = session.buffer(&[1f32])?;
    kernel.set_args(&[buffer.arg()])?;
    Ok(session.launch(&kernel, &Grid::linear(1))?.wait()?)
}

fn allocate(session: &Session, input: &Input, seed: u64) -> Outcome<Option<Memory>> {
    let Input::Memory { contents, image, .. } = input else { return Ok(None) };
    Ok(Some(match *image {
        Some((format, size)) => session.image(CL_MEM_OBJECT_IMAGE2D, format, size, &contents.generate(seed))?,
        None => session.buffer(&contents.generate(seed))?,
    }))
}
