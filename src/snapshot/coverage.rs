//! Which kinds the input speaks for. This is what keeps "absent" apart from "zero".

use std::collections::{BTreeMap, BTreeSet};

use crate::kind::Kind;

/// The end of a list, or of one page of it.
#[derive(Debug)]
pub struct Page {
    pub kind: Option<Kind>,
    /// False for a plain List, whose `kind` is only that of its last item.
    pub is_typed: bool,
    pub more: bool,
    pub items: usize,
    pub remaining: usize,
}

impl Page {
    pub fn last(kind: Kind) -> Self {
        Self {
            kind: Some(kind),
            is_typed: true,
            more: false,
            items: 0,
            remaining: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence<'a> {
    /// The input has all there are, if any.
    Listed,
    /// The input does not mention the kind: there may be none, or nobody asked.
    LeftOut,
    /// Somebody asked and got no answer.
    Unknown(&'a str),
}

#[derive(Debug, Default)]
struct Paging {
    /// Whether the kind had a list of its own.
    is_typed: bool,
    continued: bool,
    ended: bool,
    items: usize,
    promised: usize,
}

#[derive(Debug, Default)]
pub struct Coverage {
    pub assume_complete: bool,
    seen: BTreeSet<Kind>,
    unknown: BTreeMap<Kind, String>,
    lists: BTreeMap<Option<Kind>, Paging>,
}

impl Coverage {
    pub fn see(&mut self, kind: Kind) {
        self.seen.insert(kind);
    }

    pub fn fail(&mut self, kind: Kind, reason: String) {
        self.unknown.insert(kind, reason);
    }

    pub fn turn_page(&mut self, page: &Page) {
        self.seen.extend(page.kind.filter(|_| page.is_typed));
        let list = self.lists.entry(page.kind).or_default();
        list.is_typed |= page.is_typed;
        list.continued |= page.more;
        list.ended |= !page.more;
        list.items += page.items;
        list.promised = list.promised.max(page.items + page.remaining);
    }

    pub fn presence(&self, kind: Kind) -> Presence<'_> {
        match self.unknown.get(&kind) {
            _ if self.seen.contains(&kind) => Presence::Listed,
            Some(reason) => Presence::Unknown(reason),
            None if self.assume_complete => Presence::Listed,
            None => Presence::LeftOut,
        }
    }

    pub fn is_listed(&self, kind: Kind) -> bool {
        self.presence(kind) == Presence::Listed
    }

    /// Whether the input has a list of the whole kind, as opposed to some objects of it.
    pub fn is_exhaustive(&self, kind: Kind) -> bool {
        self.lists
            .get(&Some(kind))
            .is_some_and(|list| list.is_typed)
            && !self.lacks_page(kind)
    }

    pub fn lacks_page(&self, kind: Kind) -> bool {
        self.unfinished().any(|list| list == Some(kind))
    }

    pub fn unfinished(&self) -> impl Iterator<Item = Option<Kind>> {
        let is_short =
            |list: &Paging| list.continued && (!list.ended || list.items < list.promised);
        self.lists
            .iter()
            .filter(move |(_, list)| is_short(list))
            .map(|(kind, _)| *kind)
    }

    pub fn is_blank(&self) -> bool {
        self.seen.is_empty() && self.unknown.is_empty() && self.lists.is_empty()
    }

    /// Why `kind` cannot be relied on, if so. A kind that is merely left out is taken to have no
    /// objects, unless `evidence` shows that it has some.
    pub fn doubt(&self, kind: Kind, evidence: Option<&str>) -> Option<String> {
        let (label, command) = (kind.label(), kind.command());
        match (self.presence(kind), evidence) {
            (Presence::Unknown(reason), _) => {
                Some(format!("{label} unknown: {reason}; run `{command}`"))
            }
            (Presence::LeftOut, Some(evidence)) => Some(format!(
                "the input has no {label}, but {evidence}; add the output of `{command}`"
            )),
            _ => None,
        }
    }
}
