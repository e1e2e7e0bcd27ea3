//! The bounds that keep hostile or runaway input from exhausting the machine.

use std::{fmt, io};

pub const MAX_OBJECT_BYTES: usize = 32 << 20;
pub const MAX_DEPTH: usize = 128;
pub const MAX_OBJECTS: usize = 5_000_000;
/// The most objects of the kinds that a status depends on, by weight. This many fit in 512 MiB, and are 25 times as many
/// as the largest supported cluster has.
pub const MAX_KEPT: usize = 250_000;
/// The most Pods, Events, volumes and other evidence. Kubernetes supports 150,000 Pods. Any more objects are ignored,
/// with a warning.
pub const MAX_EVIDENCE: usize = 400_000;
pub const MAX_GROUPS: usize = 12_000;
/// The most keys in all the YAML mappings that are open at one time.
pub const MAX_KEYS: usize = 500_000;
pub const MAX_ZIP_BYTES: u64 = 200 << 20;
pub const MAX_ALIAS_BYTES: usize = 64 << 20;
pub const MAX_UNPACKED_BYTES: u64 = 16 << 30;

#[derive(Clone, Copy, Debug)]
pub enum Exceeded {
    ObjectSize,
    Depth,
    Objects,
    Kept,
    Groups,
    Keys,
    Zip,
    Aliases,
    Unpacked,
}

impl fmt::Display for Exceeded {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ObjectSize => write!(
                f,
                "one object is over the limit of {} MiB",
                MAX_OBJECT_BYTES >> 20
            ),
            Self::Depth => write!(f, "nesting is over the limit of {MAX_DEPTH} levels"),
            Self::Objects => write!(
                f,
                "more than the limit of {} million objects",
                MAX_OBJECTS / 1_000_000
            ),
            Self::Kept => write!(
                f,
                "more than the limit of {MAX_KEPT} objects of the kinds that we read"
            ),
            Self::Groups => write!(f, "more than the limit of {MAX_GROUPS} node groups"),
            Self::Keys => write!(f, "a YAML mapping is over the limit of {MAX_KEYS} keys"),
            Self::Zip => write!(
                f,
                "a zip archive is over the limit of {} MiB; unpack it, and pass the directory instead",
                MAX_ZIP_BYTES >> 20
            ),
            Self::Aliases => write!(
                f,
                "YAML aliases expand past the limit of {} MiB",
                MAX_ALIAS_BYTES >> 20
            ),
            Self::Unpacked => write!(
                f,
                "the unpacked data is over the limit of {} GiB",
                MAX_UNPACKED_BYTES >> 30
            ),
        }
    }
}

impl std::error::Error for Exceeded {}

impl From<Exceeded> for io::Error {
    fn from(limit: Exceeded) -> Self {
        Self::other(limit)
    }
}

pub fn check_group_count(groups: usize) -> Result<(), Exceeded> {
    if groups > MAX_GROUPS {
        Err(Exceeded::Groups)
    } else {
        Ok(())
    }
}

/// A reader that fails once it has read more than `left` bytes.
pub struct Capped<R> {
    pub reader: R,
    pub left: u64,
}

impl<R: io::Read> io::Read for Capped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.left = self
            .left
            .checked_sub(length as u64)
            .ok_or(Exceeded::Unpacked)?;
        Ok(length)
    }
}

pub fn is_limit(error: &anyhow::Error) -> bool {
    let inner = error
        .downcast_ref::<io::Error>()
        .and_then(io::Error::get_ref);
    error.is::<Exceeded>() || inner.is_some_and(|inner| inner.is::<Exceeded>())
}
