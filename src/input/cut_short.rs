//! The error for input that ends too early. It has a type because an archive treats such a file differently from a
//! file that was never meant for us.

use std::fmt;

#[derive(Debug)]
pub enum CutShort {
    Stream,
    InsideDocument,
    BeforeListKind,
    BeforeSnapshot,
}

impl fmt::Display for CutShort {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = match self {
            Self::Stream => "",
            Self::InsideDocument => ": it ends inside a document",
            Self::BeforeListKind => ": the list ends before its `kind: List`",
            Self::BeforeSnapshot => ": `snapshot` has no value",
        };
        write!(f, "the input is cut short{place}")
    }
}

impl std::error::Error for CutShort {}
