//! Lists the device, and draws the Mandelbrot set into the PNG file that the argument names.

use std::time::Instant;

use jetcl_conformance::sys::{CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_NAME, CL_DEVICE_VERSION};
use jetcl_conformance::{Arg, Driver, Grid, Session};

const SIZE: [usize; 2] = [1920, 1080];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: demo PICTURE.png")?;
    let driver = Driver::built();
    let threads = driver.device_info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)?[0];
    println!("Device:  {}, {threads} threads", driver.device_text(CL_DEVICE_NAME)?);
    println!("Version: {}", driver.device_text(CL_DEVICE_VERSION)?);

    let session = Session::new(driver)?;
    let picture = session.empty_buffer(4 * SIZE[0] * SIZE[1])?;
    let start = Instant::now();
    let kernel = session.build(include_str!("mandelbrot.cl"), "")?.kernel("mandelbrot")?;
    kernel.set_args(&[picture.arg(), Arg::value(&[-0.7453f32, 0.1127]), Arg::value(&6e-6f32), Arg::value(&1000)])?;
    let launch = session.launch(&kernel, &Grid::new(&SIZE, &[]))?;
    println!("Compile: {:.1?}", start.elapsed());
    println!("Kernel:  {:.1?} for {}x{} pixels", launch.duration()?, SIZE[0], SIZE[1]);

    let mut encoder = png::Encoder::new(std::fs::File::create(&path)?, SIZE[0] as u32, SIZE[1] as u32);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&session.read(&picture)?)?;
    writer.finish()?;
    println!("Picture: {}", path.display());
    Ok(())
}
