//! Fast paths for objects that start as nearly all do. Anything else is left to the general walk.

use crate::decode::{Dialect, Json, Scanner};
use crate::input::window::LOOKAHEAD;
use crate::kind::Kind;
use crate::snapshot::Record;
use crate::source::{self, Decoder};

/// The type of an object whose first two keys tell it. Knowing it up front lets the object be parsed once.
pub struct LeadingType<'a> {
    api_version: &'a str,
    pub kind: &'a str,
    /// How many bytes it took to tell.
    length: usize,
}

impl<'a> LeadingType<'a> {
    pub fn of(object: &'a [u8]) -> Option<Self> {
        let start = &object[..object.len().min(LOOKAHEAD)];
        let mut scanner = Scanner { rest: start };
        let mut member = |opener| {
            let key = scanner.eat(opener).then(|| scanner.plain_string())??;
            Some((key, scanner.eat(b':').then(|| scanner.plain_string())??))
        };
        match (member(b'{')?, member(b',')?) {
            ((b"apiVersion", version @ [_, ..]), (b"kind", kind @ [_, ..]))
            | ((b"kind", kind @ [_, ..]), (b"apiVersion", version @ [_, ..])) => Some(Self {
                api_version: str::from_utf8(version).ok()?,
                kind: str::from_utf8(kind).ok()?,
                length: start.len() - scanner.rest.len(),
            }),
            _ => None,
        }
    }

    pub fn decoder(&self) -> Option<Decoder> {
        Kind::matching(Some(self.api_version), Some(self.kind))
            .next()
            .map(source::decoder_of)
    }
}

/// Decodes `{"filterResult": {…}}`, which is all that a large binding context is made of.
#[derive(Default)]
pub struct PlainEntries {
    /// A binding's entries all open with the same bytes, and comparing is cheaper than parsing.
    last: Option<Opening>,
}

impl PlainEntries {
    /// The entry that `text` starts with, and its length.
    pub fn decode(&mut self, text: &[u8], dialect: Dialect) -> Option<(Record, usize)> {
        self.last.take_if(|last| !text.starts_with(&last.bytes));
        if self.last.is_none() {
            self.last = Opening::of(text);
        }
        let opening = self.last.as_ref()?;
        let object = &text[opening.object_at..];
        let json = Json::new(object, dialect);
        let record = (opening.decoder.decode)(&json).ok()?;
        let mut scanner = Scanner {
            rest: &object[json.length()..],
        };
        scanner
            .eat(b'}')
            .then_some((record, text.len() - scanner.rest.len()))
    }
}

/// An entry as far as the end of its object's type.
struct Opening {
    bytes: Vec<u8>,
    object_at: usize,
    decoder: Decoder,
}

impl Opening {
    fn of(entry: &[u8]) -> Option<Self> {
        let mut scanner = Scanner { rest: entry };
        (scanner.eat(b'{') && scanner.plain_string()? == b"filterResult" && scanner.eat(b':'))
            .then_some(())?;
        scanner.peek()?;
        let object_at = entry.len() - scanner.rest.len();
        let leading = LeadingType::of(scanner.rest)?;
        Some(Self {
            decoder: leading.decoder()?,
            bytes: entry[..object_at + leading.length].to_vec(),
            object_at,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_never_takes_the_type_of_the_one_before() {
        let mut entries = PlainEntries::default();
        let types = [
            ("v1", "Node", Some(Kind::Node)),
            ("v1", "Node", Some(Kind::Node)),
            ("v1", "NodeMetrics", None),
            (
                "cluster.x-k8s.io/v1beta1",
                "Machine",
                Some(Kind::CapiMachine),
            ),
            (
                "cluster.x-k8s.io/v1beta1",
                "MachineDeployment",
                Some(Kind::CapiDeployment),
            ),
        ];
        for (version, kind, expected) in types {
            let object = format!(
                r#"{{"apiVersion": "{version}", "kind": "{kind}", "metadata": {{"name": "a"}}}}"#
            );
            let entry = format!(r#"{{"filterResult": {object}}}"#);
            let decoded = entries.decode(format!("{entry}, {{}}").as_bytes(), Dialect::Json);
            let found = decoded.map(|(record, length)| (record.identity().unwrap().0, length));
            assert_eq!(found, expected.map(|kind| (kind, entry.len())), "{kind}");
        }
    }
}
