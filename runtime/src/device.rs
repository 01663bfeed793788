//! The CPU device, its limits, and the sub-devices that it splits into.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};

use crate::executor::Executor;
use crate::handle::Handle;
use crate::settings::SETTINGS;
use crate::system::{machine, threads};

pub const LOCAL_MEMORY_BYTES: u64 = 256 << 10;

pub struct Device {
    pub handle: Handle,
    /// The CPUs that its threads keep to.
    pub cpus: Vec<usize>,
    /// How many threads it has, which a cgroup's quota can make fewer than its CPUs.
    pub compute_units: usize,
    pub origin: Option<Origin>,
    executor: Executor,
}

/// Where a sub-device came from.
pub struct Origin {
    pub parent: Arc<Device>,
    /// The application's property list.
    pub properties: Vec<isize>,
}

/// Something that several CPUs can share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Node,
    Cache { level: u32 },
}

/// A part of a device: its CPUs and its number of threads.
pub struct Part {
    cpus: Vec<usize>,
    compute_units: usize,
}

static ROOT: LazyLock<Arc<Device>> = LazyLock::new(|| {
    let compute_units = SETTINGS.threads.or_else(|| std::thread::available_parallelism().ok());
    Device::new(Part { cpus: threads::allowed_cpus(), compute_units: compute_units.map_or(1, NonZeroUsize::get) }, None)
});

impl Device {
    pub fn root() -> &'static Arc<Device> {
        &ROOT
    }

    pub fn new(Part { cpus, compute_units }: Part, origin: Option<Origin>) -> Arc<Device> {
        let executor = Executor::new(compute_units, cpus.clone());
        Arc::new(Device { handle: Handle::default(), cpus, compute_units, origin, executor })
    }

    /// The size of the largest memory object.
    pub fn largest_allocation() -> u64 {
        *machine::MEMORY_BYTES / 2
    }

    /// Whether this is `other`, or was split from it.
    pub fn is_within(&self, other: &Device) -> bool {
        std::ptr::eq(self, other) || self.origin.as_ref().is_some_and(|origin| origin.parent.is_within(other))
    }

    /// Parts with these numbers of compute units, which add up to no more than the device has.
    pub fn split_by_counts(&self, counts: &[usize]) -> Vec<Part> {
        let mut cpus = self.cpus.iter().copied().cycle();
        counts.iter().map(|&count| Part { cpus: cpus.by_ref().take(count).collect(), compute_units: count }).collect()
    }

    /// A part for each instance of a domain, unless there is only one or the system does not say.
    pub fn split_by_domain(&self, domain: Domain) -> Option<Vec<Part>> {
        let mut instances: Vec<(String, Vec<usize>)> = Vec::new();
        for &cpu in self.cpus.iter().take(self.compute_units) {
            let name = match domain {
                Domain::Node => machine::node(cpu)?,
                Domain::Cache { level } => {
                    machine::caches(cpu).into_iter().find(|cache| cache.level == level)?.shared_by
                }
            };
            match instances.iter_mut().find(|(known, _)| *known == name) {
                Some((_, cpus)) => cpus.push(cpu),
                None => instances.push((name, vec![cpu])),
            }
        }
        let parts = instances.into_iter().map(|(_, cpus)| Part { compute_units: cpus.len(), cpus });
        Some(parts.collect::<Vec<_>>()).filter(|parts| parts.len() > 1)
    }

    /// Whether the application's threads may run its commands. A sub-device's stay on its own CPUs.
    pub(crate) fn takes_help(&self) -> bool {
        self.origin.is_none()
    }

    pub(crate) fn executor(&self) -> &Executor {
        self.executor.current()
    }
}
