//! Finds the profiles that are built in.
//!
//! `profiles` here is a link to the workspace's folder, so that `cargo package` copies them into
//! this crate. Git on Windows checks a link out as a plain file, and the folder is then two levels up.

fn main() {
    let linked = std::path::Path::new("profiles").is_dir();
    let folder = if linked {
        "../profiles"
    } else {
        "../../../profiles"
    };
    println!("cargo::rustc-env=PROFILES_FROM_SRC={folder}");
    println!("cargo::rerun-if-changed=build.rs");
}
