//! Which kinds the input speaks for. This is what keeps "absent" apart from "zero".

use std::collections::{BTreeMap, BTreeSet};

use super::kind::Kind;

/// The end of a list, or of one page of it.
#[derive(Debug)]
pub struct Page {
    pub kind: Option<&'static Kind>,
    /// False for a plain List, whose `kind` is only that of its last item.
    pub is_typed: bool,
    pub has_next: bool,
    pub items: usize,
    pub remaining: usize,
}

impl Page {
    pub fn last(kind: &'static Kind) -> Self {
        Self {
            kind: Some(kind),
            is_typed: true,
            has_next: false,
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

/// The pages of one kind, added up.
#[derive(Debug, Default)]
struct List {
    is_typed: bool,
    has_continued_page: bool,
    has_last_page: bool,
    items: usize,
    promised_items: usize,
}

impl List {
    fn lacks_page(&self) -> bool {
        self.has_continued_page && (!self.has_last_page || self.items < self.promised_items)
    }
}

#[derive(Debug, Default)]
pub struct Coverage {
    pub assume_complete: bool,
    seen: BTreeSet<&'static Kind>,
    unknown: BTreeMap<&'static Kind, String>,
    lists: BTreeMap<Option<&'static Kind>, List>,
}

impl Coverage {
    pub fn mark_seen(&mut self, kind: &'static Kind) {
        self.seen.insert(kind);
    }

    pub fn mark_unknown(&mut self, kind: &'static Kind, reason: String) {
        self.unknown.insert(kind, reason);
    }

    pub fn add_page(&mut self, page: &Page) {
        if page.is_typed {
            self.seen.extend(page.kind);
        }
        let list = self.lists.entry(page.kind).or_default();
        list.is_typed |= page.is_typed;
        list.has_continued_page |= page.has_next;
        list.has_last_page |= !page.has_next;
        list.items += page.items;
        list.promised_items = list.promised_items.max(page.items + page.remaining);
    }

    pub fn presence(&self, kind: &'static Kind) -> Presence<'_> {
        if self.seen.contains(kind) {
            return Presence::Listed;
        }
        match self.unknown.get(kind) {
            Some(reason) => Presence::Unknown(reason),
            None if self.assume_complete => Presence::Listed,
            None => Presence::LeftOut,
        }
    }

    pub fn is_listed(&self, kind: &'static Kind) -> bool {
        self.presence(kind) == Presence::Listed
    }

    /// Whether the input has a list of the whole kind, as opposed to some objects of it.
    pub fn has_whole_list(&self, kind: &'static Kind) -> bool {
        self.lists
            .get(&Some(kind))
            .is_some_and(|list| list.is_typed && !list.lacks_page())
    }

    pub fn lacks_page(&self, kind: &'static Kind) -> bool {
        self.lists.get(&Some(kind)).is_some_and(List::lacks_page)
    }

    pub fn lists_that_lack_a_page(&self) -> impl Iterator<Item = Option<&'static Kind>> {
        self.lists
            .iter()
            .filter(|(_, list)| list.lacks_page())
            .map(|(&kind, _)| kind)
    }

    pub fn is_blank(&self) -> bool {
        self.seen.is_empty() && self.unknown.is_empty() && self.lists.is_empty()
    }

    /// Why `kind` cannot be relied on, if so. A kind that is merely left out is taken to have no objects,
    /// unless `evidence` shows that it has some.
    pub fn missing_reason(&self, kind: &'static Kind, evidence: Option<&str>) -> Option<String> {
        let (plural, command) = (kind.plural, kind.command());
        match (self.presence(kind), evidence) {
            (Presence::Unknown(reason), _) => {
                Some(format!("{plural} unknown: {reason}; run `{command}`"))
            }
            (Presence::LeftOut, Some(evidence)) => Some(format!(
                "the input has no {plural}, but {evidence}; add the output of `{command}`"
            )),
            (Presence::LeftOut, None) | (Presence::Listed, _) => None,
        }
    }
}
