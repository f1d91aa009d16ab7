//! Bytes and paths in JSON, whose strings hold only Unicode. Each module is for `serde(with)`.

pub mod bytes {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD
            .decode(<&str>::deserialize(input)?)
            .map_err(de::Error::custom)
    }
}

pub mod path {
    use std::path::{Path, PathBuf};

    use serde::{Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
        super::bytes::serialize(path.as_os_str().as_encoded_bytes(), out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<PathBuf, D::Error> {
        let bytes = super::bytes::deserialize(input)?;
        #[cfg(unix)]
        let path: std::ffi::OsString = std::os::unix::ffi::OsStringExt::from_vec(bytes);
        #[cfg(not(unix))]
        let path = String::from_utf8_lossy(&bytes).into_owned();
        Ok(path.into())
    }
}

/// A map whose keys are paths.
pub mod by_path {
    use std::collections::BTreeMap;
    use std::path::PathBuf;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    struct Pair<T>(#[serde(with = "super::path")] PathBuf, T);

    pub fn serialize<T: Serialize, S: Serializer>(
        map: &BTreeMap<PathBuf, T>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        out.collect_seq(map.iter().map(|(path, value)| Pair(path.clone(), value)))
    }

    pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        input: D,
    ) -> Result<BTreeMap<PathBuf, T>, D::Error> {
        let pairs = Vec::<Pair<T>>::deserialize(input)?.into_iter();
        Ok(pairs.map(|Pair(path, value)| (path, value)).collect())
    }
}
