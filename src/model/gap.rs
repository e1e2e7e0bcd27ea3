//! Something that the input lacks, and why. Code decides by the cause, and only people read the reason.

use std::fmt;

/// Why a list or an object could not be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReadFailure {
    /// The API server answered 403.
    Forbidden,
    /// The API server answered 401, even after a new login.
    Unauthorized,
    /// The API server itself answered that the object does not exist.
    NoSuchObject,
    /// The API server, or a proxy in front of it, answered 404 without naming an object.
    NotServed,
    /// The data ended early: a file is truncated, or the token for a list's next page or for a watch has expired.
    CutShort,
    /// The API server answered with any other error.
    ServerError,
    /// No answer came.
    Unreachable,
    /// A client is not installed, or its flags or its kubeconfig are wrong. A retry cannot help.
    BadSettings,
    /// The user has told us not to read it.
    Withheld,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub cause: ReadFailure,
    pub reason: String,
}

impl Gap {
    /// A collected snapshot of format 1 stores only a reason. This exact reason stands for `Forbidden`, so it must
    /// never change.
    pub const FORBIDDEN_REASON: &str = "listing is forbidden";

    /// The reason that stands for `Withheld` in the same way.
    pub const WITHHELD_REASON: &str = "it is withheld on purpose";

    pub fn new(cause: ReadFailure, reason: impl Into<String>) -> Self {
        Self {
            cause,
            reason: reason.into(),
        }
    }

    /// Reads an entry of `unknown` in a collected snapshot.
    pub fn from_stored(reason: String) -> Self {
        match reason.as_str() {
            Self::FORBIDDEN_REASON => Self::new(ReadFailure::Forbidden, reason),
            Self::WITHHELD_REASON => Self::new(ReadFailure::Withheld, reason),
            _ => reason.into(),
        }
    }

    pub fn is_forbidden(&self) -> bool {
        self.cause == ReadFailure::Forbidden
    }
}

impl From<String> for Gap {
    fn from(reason: String) -> Self {
        Self::new(ReadFailure::Other, reason)
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.reason)
    }
}
