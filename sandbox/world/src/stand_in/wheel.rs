//! A Python package index, for the pip of a virtual environment, which is the real one.

use std::io;

use super::archive::zip;
use super::program::{probe, program};
use super::target::{Target, VERSION, is_plain, version_in};
use super::text::Text;

/// Offers the latest version of a package, and the one that the script pins.
pub fn index(text: &Text, target: &Target) -> Vec<u8> {
    let name: String = target.file().replace('-', "_").matches(is_plain).collect();
    let pin = format!("{}==", target.file());
    let pinned = text
        .lines()
        .find_map(|line| version_in(line.split_once(&pin)?.1));
    let links = pinned.into_iter().chain([VERSION]).map(|version| {
        let file = format!("{name}-{version}-py3-none-any.whl");
        format!("<a href=\"/packages/{file}\">{file}</a>\n")
    });
    format!("{}\n{}", probe(target), links.collect::<String>()).into_bytes()
}

/// A package whose module and command are both stand-ins.
pub fn wheel(target: &Target) -> io::Result<Vec<u8>> {
    let stem = target.stem();
    let name = stem.split('-').next().unwrap_or_default();
    let version = target.version();
    let base = format!("{name}-{version}");
    let program = program(target);
    let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n");
    let files: [(String, &[u8]); 6] = [
        (format!("{name}/__init__.py"), &program),
        (format!("{name}/__main__.py"), b""),
        (
            format!("{base}.data/scripts/{}", name.replace('_', "-")),
            &program,
        ),
        (format!("{base}.dist-info/METADATA"), metadata.as_bytes()),
        (
            format!("{base}.dist-info/WHEEL"),
            b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        ),
        (format!("{base}.dist-info/RECORD"), b""),
    ];
    zip([], files.iter().map(|(path, content)| (path, *content)))
}
