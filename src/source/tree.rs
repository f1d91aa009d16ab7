//! Which process started which.

pub fn children(parent: u32) -> Vec<u32> {
    let children = parents().into_iter().filter(|(_, own)| *own == parent);
    children.map(|(pid, _)| pid).collect()
}

/// Parents come before their children. What is `spared` is left out, with all below it.
pub fn descendants(root: u32, spared: &[u32]) -> Vec<u32> {
    let (parents, mut found, mut next) = (parents(), vec![root], 0);
    while let Some(&current) = found.get(next) {
        let children = parents
            .iter()
            .filter(|(pid, parent)| *parent == current && !spared.contains(pid));
        found.extend(children.map(|(pid, _)| pid));
        next += 1;
    }
    found.split_off(1)
}

/// Every process, with its parent.
#[cfg(target_os = "linux")]
fn parents() -> Vec<(u32, u32)> {
    let all = super::processes::all().into_iter();
    all.map(|process| (process.pid, process.parent)).collect()
}

#[cfg(not(target_os = "linux"))]
fn parents() -> Vec<(u32, u32)> {
    let listing = std::process::Command::new("/bin/ps")
        .args(["-A", "-o", "pid=", "-o", "ppid="])
        .output()
        .map(|output| output.stdout);
    let pair = |line: &str| {
        let (pid, parent) = line.trim().split_once(' ')?;
        Some((pid.parse().ok()?, parent.trim().parse().ok()?))
    };
    String::from_utf8_lossy(&listing.unwrap_or_default())
        .lines()
        .filter_map(pair)
        .collect()
}
