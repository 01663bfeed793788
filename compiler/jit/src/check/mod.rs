//! Checked mode: finds accesses outside their object, and barriers that only part of a group reaches.
//!
//! Generated code tests each access inline where its object is known, and calls [`examine`] if the test fails or the
//! object is not known. A bad access goes to a spare cell instead, and the first one is reported.

mod instrument;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

pub(crate) use instrument::{Instrumenter, declare};
use jetcl_ir::Loc;

use crate::Program;
use crate::facts::Job;

pub(crate) const HOST_FUNCTION: &str = "__jetcl_check";

/// A place in the code that can call [`examine`].
#[derive(Clone)]
pub(crate) struct Site {
    loc: Loc,
    subject: Subject,
}

#[derive(Clone)]
enum Subject {
    Barrier,
    Access { verb: &'static str, bytes: u8, object: Object },
}

#[derive(Clone)]
enum Object {
    Unknown,
    /// A pointer or an image.
    Argument(usize),
    LocalArgument(usize),
    Variable {
        name: String,
        size: u64,
    },
}

/// The state of one checked launch.
pub(crate) struct Checker {
    program: Arc<Program>,
    kernel: usize,
    sites: Arc<[Site]>,
    /// For each argument, its word in the block and what can be reached through it.
    args: Vec<(u64, Range<usize>)>,
    reaches_other_memory: bool,
    spare: AtomicU64,
    failure: OnceLock<String>,
}

impl Checker {
    pub fn new(job: &Job<'_>, sites: Arc<[Site]>) -> Box<Checker> {
        let mut args: Vec<_> =
            job.kernel.args.iter().map(|arg| (job.read(arg.offset, arg.size.min(8) as u8), 0..0)).collect();
        job.launch.extents.iter().for_each(|extent| args[extent.arg as usize].1 = extent.bytes.clone());
        let (program, reaches_other_memory) = (job.program.clone(), job.launch.reaches_other_memory);
        Box::new(Checker {
            program,
            kernel: job.index,
            sites,
            args,
            reaches_other_memory,
            spare: 0.into(),
            failure: OnceLock::new(),
        })
    }

    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// The address of an access that is in order after all.
    fn admit(&self, object: &Object, place: u64, bytes: u8) -> Option<u64> {
        let holds = |range: &Range<usize>, address: u64| {
            range.start as u64 <= address && address.saturating_add(bytes.into()) <= range.end as u64
        };
        match *object {
            // A pointer into shared memory may reach back to the start of its allocation.
            Object::Argument(arg) => {
                Some(self.args[arg].0.wrapping_add(place)).filter(|&address| holds(&self.args[arg].1, address))
            }
            Object::Unknown => {
                let mut ranges = self
                    .args
                    .iter()
                    .map(|arg| arg.1.clone())
                    .chain(self.program.variables.ranges(self.program.module()));
                (self.reaches_other_memory || ranges.any(|range| holds(&range, place))).then_some(place)
            }
            _ => None,
        }
    }

    fn describe(&self, site: &Site, place: u64, [x, y, z]: [u64; 3]) -> String {
        let module = self.program.module();
        let (kernel, offset) = (&module.kernels[self.kernel], place as i64);
        let what = match &site.subject {
            Subject::Barrier => format!("reaches a barrier that only {place} work-items of its group reach"),
            Subject::Access { verb, bytes, object } => {
                let within = |name: &str, size: u64| {
                    format!("{verb} {bytes} bytes at offset {offset} of '{name}', which has {size} bytes")
                };
                match *object {
                    Object::Unknown => {
                        format!("{verb} {bytes} bytes at address {place:#x}, which is in no buffer or variable")
                    }
                    Object::Argument(arg) => within(&kernel.args[arg].name, self.args[arg].1.len() as u64),
                    Object::LocalArgument(arg) => within(&kernel.args[arg].name, self.args[arg].0),
                    Object::Variable { ref name, size } => within(name, size),
                }
            }
        };
        let file = module.files.get(site.loc.file as usize).map_or("", String::as_str);
        format!("kernel '{}' at {file}:{}: work-item ({x}, {y}, {z}) {what}", kernel.name, site.loc.line)
    }
}

/// Gives the address to access. `place` is an offset in a known object, else an address; for a barrier it is a count.
pub(crate) extern "C" fn examine(checker: &Checker, site: usize, place: u64, x: u64, y: u64, z: u64) -> u64 {
    let site = &checker.sites[site];
    if let Subject::Access { bytes, object, .. } = &site.subject
        && let Some(address) = checker.admit(object, place, *bytes)
    {
        return address;
    }
    checker.failure.get_or_init(|| checker.describe(site, place, [x, y, z]));
    checker.spare.as_ptr() as u64
}
