//! The dynamic loader's hooks, and their kin in interpreters.

use super::*;

const LOADERS: &str = "LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES";

const LOADING: &str = "-M -m -r --require --import --loader -javaagent";
const LOADS: &str = "loads code into other programs through {}";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (path, _, site) in case.writes_to(Area::Preload) {
        found.block(site, LOADS, path);
    }
    for (name, value, site) in case.sets(LOADERS) {
        if !value.text.is_empty() {
            // For one command or one service, it is how an allocator is swapped.
            found.block_or_warn(site.starts_with_shells(), site, LOADS, name);
        }
    }
    for (name, value, site) in
        case.exports("BASH_ENV NODE_OPTIONS PERL5OPT RUBYOPT PYTHONSTARTUP JAVA_TOOL_OPTIONS")
    {
        let loads = |option: &str| LOADING.split(' ').any(|start| option.starts_with(start));
        if among(name, "BASH_ENV PYTHONSTARTUP") || value.text.split_whitespace().any(loads) {
            found.block(site, LOADS, name);
        }
    }
    for (path, content, site) in case.writes_to(Area::LibraryPath) {
        let is_writable = settings(content).any(|folder| {
            path::is_temporary(&folder) || path::in_home(&path::tidy(&folder)).is_some()
        });
        found.block_or_warn(
            is_writable,
            site,
            "changes where every program finds its libraries: {}",
            path,
        );
    }
    for (name, value, site) in case.exports("LD_LIBRARY_PATH PYTHONPATH") {
        if value.text.split(':').any(path::is_temporary) {
            found.block(site, LOADS, name);
        }
    }
    for (file, content, site) in case.writes() {
        let is_run_by_python = file.path.ends_with(".pth") && content.text.starts_with("import ");
        if is_run_by_python && mentions(&content.text, "exec( system( subprocess urlopen") {
            found.block(site, LOADS, &file.path);
        }
    }
}
