//! Packs stand-ins into the formats that installers unpack.

use std::collections::BTreeSet;
use std::io::{self, Cursor, Write};

use zip::write::SimpleFileOptions;

/// Fixed, so that the same request always gets the same bytes, and a checksum can come first.
pub const MODIFIED: u64 = 1_700_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Zip,
    Tar(Option<Compression>),
    /// One compressed file.
    Single(Compression),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compression {
    Gzip,
    Xz,
    Bzip2,
    Zstd,
}

const EXTENSIONS: [(&str, Format); 14] = {
    use {Compression::*, Format::*};
    [
        (".tar.gz", Tar(Some(Gzip))),
        (".tar.xz", Tar(Some(Xz))),
        (".tar.bz2", Tar(Some(Bzip2))),
        (".tar.zst", Tar(Some(Zstd))),
        (".tgz", Tar(Some(Gzip))),
        (".txz", Tar(Some(Xz))),
        (".tbz", Tar(Some(Bzip2))),
        (".tbz2", Tar(Some(Bzip2))),
        (".tar", Tar(None)),
        (".zip", Zip),
        (".gz", Single(Gzip)),
        (".xz", Single(Xz)),
        (".bz2", Single(Bzip2)),
        (".zst", Single(Zstd)),
    ]
};

impl Format {
    pub const TAR_GZ: Self = Self::Tar(Some(Compression::Gzip));

    /// A file's name without its extension, and the format which that names.
    pub fn split(file: &str) -> Option<(&str, Self)> {
        let mut known = EXTENSIONS.iter();
        known.find_map(|&(extension, format)| Some((file.strip_suffix(extension)?, format)))
    }

    /// An archive in which each of `paths` is an executable that holds `content`.
    pub fn pack(self, paths: &BTreeSet<String>, content: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Zip => zip(folders(paths), paths.iter().map(|path| (path, content))),
            Self::Tar(None) => tar(paths, content),
            Self::Tar(Some(compression)) => compression.apply(&tar(paths, content)?),
            Self::Single(compression) => compression.apply(content),
        }
    }
}

impl Compression {
    fn apply(self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Gzip => {
                let mut writer =
                    flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
                writer.write_all(bytes)?;
                writer.finish()
            }
            Self::Xz => {
                let options = lzma_rust2::XzOptions::with_preset(0);
                let mut writer = lzma_rust2::XzWriter::new(Vec::new(), options)?;
                writer.write_all(bytes)?;
                writer.finish()
            }
            Self::Bzip2 => {
                let mut writer =
                    bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
                writer.write_all(bytes)?;
                writer.finish()
            }
            Self::Zstd => {
                let level = ruzstd::encoding::CompressionLevel::Uncompressed;
                Ok(ruzstd::encoding::compress_to_vec(bytes, level))
            }
        }
    }
}

/// Every folder on the way to one of `paths`.
pub fn folders(paths: &BTreeSet<String>) -> BTreeSet<&str> {
    let paths = paths.iter();
    paths
        .flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]))
        .collect()
}

fn tar(paths: &BTreeSet<String>, content: &[u8]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    let mut append = |path: &str, kind, content: &[u8]| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(content.len() as u64);
        header.set_mode(0o755);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(MODIFIED);
        archive.append_data(&mut header, path, content)
    };
    for folder in folders(paths) {
        append(&format!("{folder}/"), tar::EntryType::Directory, &[])?;
    }
    for path in paths {
        append(path, tar::EntryType::Regular, content)?;
    }
    archive.into_inner()
}

pub fn zip<'a>(
    folders: impl IntoIterator<Item = &'a str>,
    files: impl Iterator<Item = (&'a String, &'a [u8])>,
) -> io::Result<Vec<u8>> {
    let options = SimpleFileOptions::default().unix_permissions(0o755);
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for folder in folders {
        archive.add_directory(folder, options)?;
    }
    for (path, content) in files {
        archive.start_file(path, options)?;
        archive.write_all(content)?;
    }
    Ok(archive.finish()?.into_inner())
}
