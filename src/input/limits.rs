//! The bounds that keep hostile or runaway input from exhausting the machine.

use std::{fmt, io};

pub const MAX_OBJECT_BYTES: usize = 32 << 20;
pub const MAX_DEPTH: usize = 128;
pub const MAX_OBJECTS: usize = 5_000_000;
/// Of the kinds that we read. This many fit in 512 MiB, and are 60 times the largest supported cluster.
pub const MAX_KEPT: usize = 600_000;
pub const MAX_ALIAS_BYTES: usize = 64 << 20;
pub const MAX_UNPACKED_BYTES: u64 = 16 << 30;

#[derive(Clone, Copy, Debug)]
pub enum Exceeded {
    ObjectSize,
    Depth,
    Objects,
    Kept,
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
            Self::Aliases => write!(
                f,
                "YAML aliases expand past the limit of {} MiB",
                MAX_ALIAS_BYTES >> 20
            ),
            Self::Unpacked => write!(
                f,
                "it unpacks past the limit of {} GiB",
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

/// Fails once its reader has given more than `left` bytes.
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
