//! What Linux says about the processor, its caches and the memory that this process may use.

use std::fs::{File, read_to_string};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::LazyLock;

pub struct Processor {
    pub name: String,
    pub megahertz: u32,
}

pub struct Cache {
    pub level: u32,
    pub bytes: u64,
    pub line_bytes: u32,
    /// The list of CPUs that share it, as text that is the same for each of them.
    pub shared_by: String,
}

pub static PROCESSOR: LazyLock<Processor> = LazyLock::new(|| {
    // The first paragraph is enough, and the whole file is slow to produce on a large machine.
    let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::new(file).lines());
    let lines: Vec<String> = lines.map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let field = |name: &str| Some(lines.iter().find(|line| line.starts_with(name))?.split_once(':')?.1.trim());
    let highest =
        read_number("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq").map(|kilohertz| kilohertz / 1000);
    let current = || Some(field("cpu MHz")?.parse::<f64>().ok()? as u64);
    Processor {
        name: field("model name").unwrap_or(std::env::consts::ARCH).to_owned(),
        megahertz: highest.or_else(current).unwrap_or(0) as u32,
    }
});

/// The machine's memory, or the tightest limit of a cgroup that holds the process.
pub static MEMORY_BYTES: LazyLock<u64> = LazyLock::new(|| {
    // SAFETY: `sysconf` has no preconditions.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    memory_limit(Path::new("/sys/fs/cgroup"), &groups).map_or(physical, |limit| limit.min(physical))
});

/// A CPU's data caches, innermost first.
pub fn caches(cpu: usize) -> Vec<Cache> {
    let read = |index: u32, name: &str| {
        let text = read_to_string(format!("/sys/devices/system/cpu/cpu{cpu}/cache/index{index}/{name}")).ok()?;
        Some(text.trim().to_owned())
    };
    let describe = |index| {
        Some(Cache {
            level: read(index, "level")?.parse().ok()?,
            bytes: read(index, "size")?.strip_suffix('K')?.parse::<u64>().ok()? << 10,
            line_bytes: read(index, "coherency_line_size")?.parse().ok()?,
            shared_by: read(index, "shared_cpu_list")?,
        })
    };
    let kinds = (0..).map_while(|index| Some((index, read(index, "type")?)));
    kinds.filter(|(_, kind)| kind != "Instruction").filter_map(|(index, _)| describe(index)).collect()
}

/// The name of a CPU's NUMA node.
pub fn node(cpu: usize) -> Option<String> {
    let entries = std::fs::read_dir(format!("/sys/devices/system/cpu/cpu{cpu}")).ok()?;
    entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).find(|name| name.starts_with("node"))
}

/// `groups` is the text of `/proc/self/cgroup`, with a line for cgroup 2 or for each controller of cgroup 1.
fn memory_limit(root: &Path, groups: &str) -> Option<u64> {
    let limit = |line: &str| {
        let (folder, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => (root.to_owned(), "memory.max", group),
            [_, "memory", group] => (root.join("memory"), "memory.limit_in_bytes", group),
            _ => return None,
        };
        let ancestors = Path::new(group.trim_start_matches('/')).ancestors();
        ancestors.filter_map(|group| read_number(folder.join(group).join(file))).min()
    };
    groups.lines().filter_map(limit).min()
}

fn read_number(path: impl AsRef<Path>) -> Option<u64> {
    read_to_string(path).ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_of_any_enclosing_group_holds() {
        let root = std::env::temp_dir().join(format!("jetcl-cgroup-{}", std::process::id()));
        std::fs::create_dir_all(root.join("outer/inner")).unwrap();
        std::fs::write(root.join("outer/memory.max"), "4096\n").unwrap();
        std::fs::write(root.join("outer/inner/memory.max"), "max\n").unwrap();
        assert_eq!(memory_limit(&root, "0::/outer/inner\n"), Some(4096));
        assert_eq!(memory_limit(&root, "0::/\n"), None);
        std::fs::remove_dir_all(root).unwrap();
    }
}
