//! The memory limit of a container or a batch job. It refuses nothing: it kills the process that passes it.

use std::fs::read_to_string;
use std::path::Path;
use std::sync::OnceLock;

/// The bytes that this process may still take.
pub fn spare_memory() -> usize {
    static LIMIT: OnceLock<Option<usize>> = OnceLock::new();
    let root = Path::new("/");
    LIMIT
        .get_or_init(|| limit(root))
        .map_or(usize::MAX, |limit| limit.saturating_sub(held(root).unwrap_or(0)))
}

/// The least limit of the process's own groups and of all that they are in.
fn limit(root: &Path) -> Option<usize> {
    let groups = read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    // Version 2 has one hierarchy, with no name. A container may see only its own part of one, as the top.
    let least = |(controller, file): (&str, &str)| {
        let own = groups.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            controllers.split(',').any(|name| name == controller).then_some(path)
        });
        let top = root.join("sys/fs/cgroup").join(controller);
        let read = |group: &Path| read_to_string(top.join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(own.unwrap_or_default().trim_start_matches('/')).ancestors().filter_map(read).min()
    };
    [("", "memory.max"), ("memory", "memory.limit_in_bytes")].into_iter().filter_map(least).min()
}

/// The process's memory that the system cannot take back.
fn held(root: &Path) -> Option<usize> {
    let status = read_to_string(root.join("proc/self/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    kilobytes.split_whitespace().next()?.parse::<usize>().ok()?.checked_mul(1024)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn system(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        root
    }

    #[test]
    fn the_least_limit_of_nested_groups_counts() {
        let nested = system(&[
            ("proc/self/cgroup", "0::/slurm/job_7/step_0\n"),
            ("proc/self/status", "Name:\trealbm\nRssAnon:\t      20 kB\n"),
            ("sys/fs/cgroup/slurm/memory.max", "9000\n"),
            ("sys/fs/cgroup/slurm/job_7/memory.max", "4000\n"),
            ("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n"),
            ("sys/fs/cgroup/slurm/job_8/memory.max", "1000\n"),
        ]);
        assert_eq!((limit(nested.path()), held(nested.path())), (Some(4000), Some(20_480)));

        let older = system(&[
            ("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:hugetlb,memory:/slurm/job_7\n0::/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1000\n"),
            ("sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "5000\n"),
        ]);
        assert_eq!(limit(older.path()), Some(5000));

        let container =
            system(&[("proc/self/cgroup", "0::/docker/1f\n"), ("sys/fs/cgroup/memory.max", "6000\n")]);
        assert_eq!(limit(container.path()), Some(6000));
        assert_eq!(limit(system(&[]).path()), None);
    }
}
