//! `jetcl doctor`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jetcl_conformance::sys::{CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_NAME, CL_DEVICE_VERSION};
use jetcl_conformance::{Driver, Grid, Session};
use jetcl_jit::Backend;
use jetcl_runtime::settings::SETTINGS;

use crate::{Outcome, find_library};

pub(crate) fn examine() -> Outcome {
    let library = find_library()?;
    let findings = [
        ("library", Ok(library.display().to_string())),
        ("back end", Ok(backends())),
        ("kernel", try_a_kernel(&library)),
        ("registered", registration(&library)),
    ];
    for (subject, finding) in &findings {
        match finding {
            Ok(text) => println!("ok      {subject}: {text}"),
            Err(error) => println!("FAILED  {subject}: {error}"),
        }
    }
    Ok(if findings.iter().all(|(_, finding)| finding.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn backends() -> String {
    match (SETTINGS.backend, Backend::ALL.into_iter().rfind(|backend| backend.is_supported())) {
        (Some(forced), _) => format!("{}, as JETCL_BACKEND says", forced.name()),
        (None, Some(wide @ (Backend::Avx2 | Backend::Avx512))) => wide.name().to_owned(),
        (None, _) => "cranelift, as this CPU has no AVX2".to_owned(),
    }
}

fn try_a_kernel(library: &Path) -> Outcome<String> {
    const ITEMS: u32 = 1 << 16;
    let driver = Driver::open(library)?;
    let session = Session::new(driver)?;
    let source = "kernel void triple(global uint *x) { x[get_global_id(0)] *= 3; }";
    let (kernel, buffer) = (session.build(source, "")?.kernel("triple")?, session.buffer(&Vec::from_iter(0..ITEMS))?);
    kernel.set_args(&[buffer.arg()])?;
    session.launch(&kernel, &Grid::linear(ITEMS as usize))?.wait()?;
    if !session.read::<u32>(&buffer)?.into_iter().eq((0..ITEMS).map(|value| 3 * value)) {
        return Err("it gave wrong answers, which is a bug in JetCL; JETCL_BACKEND=cranelift may avoid it".into());
    }
    let (name, version) = (driver.device_text(CL_DEVICE_NAME)?, driver.device_text(CL_DEVICE_VERSION)?);
    Ok(format!("ran on {name} ({version}, {} threads)", driver.device_info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)?[0]))
}

/// Looks where loaders look for an entry that names the library.
fn registration(library: &Path) -> Outcome<String> {
    let vendors = std::env::var_os("OCL_ICD_VENDORS").map_or("/etc/OpenCL/vendors".into(), PathBuf::from);
    // A bare name is left to the dynamic linker, and is ours if that opens the same driver.
    let is_ours = |name: &Path| match name.canonicalize() {
        Ok(path) if name.is_absolute() => path == library,
        _ => name.file_name() == library.file_name() && same_driver(name, library),
    };
    let names_it = |entry: &PathBuf| std::fs::read_to_string(entry).is_ok_and(|text| is_ours(Path::new(text.trim())));
    let entries = std::fs::read_dir(&vendors).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut entries = entries.chain([vendors.clone()]).filter(|path| path.extension().is_some_and(|it| it == "icd"));
    if let Some(entry) = entries.find(names_it).or_else(|| is_ours(&vendors).then(|| vendors.clone())) {
        return Ok(entry.display().to_string());
    }
    if library.with_file_name("../pyopencl/.libs/jetcl.icd").exists() {
        return Ok("with PyOpenCL only; start other applications with `jetcl run -- APP`".to_owned());
    }
    let (entry, library) = (vendors.join("jetcl.icd"), library.display());
    Err(format!("no; put the line {library} in {}, or start applications with `jetcl run -- APP`", entry.display())
        .into())
}

fn same_driver(one: &Path, other: &Path) -> bool {
    matches!([one, other].map(Driver::open), [Ok(one), Ok(other)] if one.platform == other.platform)
}
