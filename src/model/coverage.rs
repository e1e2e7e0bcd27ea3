//! Tracks which kinds the input lists, and how completely. This distinguishes "not in the input" from "not in the
//! cluster", and a partial list from a complete one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::gap::Gap;
use super::kind::{Kind, Scope};

/// The end of a list, or of one page of it.
#[derive(Clone, Debug)]
pub struct ListPage {
    pub kind: Option<&'static Kind>,
    pub extent: Extent,
    /// The continuation token or link for the next page. It is empty on the last page.
    pub next: String,
    pub items: usize,
    pub remaining: usize,
}

/// How much a list says about the objects that are not in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// A plain List or an array, which may hold several kinds.
    #[default]
    Mixed,
    /// A list of one kind. It may have been made with a selector.
    Typed,
    /// A list of all the objects of its kind, from a binding context, a snapshot map or a debug archive.
    Complete,
}

impl ListPage {
    pub fn last(kind: &'static Kind, extent: Extent) -> Self {
        Self {
            kind: Some(kind),
            extent,
            next: String::new(),
            items: 0,
            remaining: 0,
        }
    }

    /// Whether this is a whole list of one kind, with nothing in it.
    pub fn is_empty_list(&self) -> bool {
        self.extent == Extent::Typed && self.items == 0 && self.next.is_empty()
    }

    pub fn complete(kind: &'static Kind) -> Self {
        Self::last(kind, Extent::Complete)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence<'a> {
    /// The input has objects of the kind, or an empty list of it.
    Listed,
    /// The input does not mention the kind. Either there are no such objects, or nobody listed them.
    LeftOut,
    /// Listing the kind was tried, and failed.
    Unknown(&'a Gap),
}

/// The pages of one kind.
#[derive(Debug, Default)]
struct List {
    extent: Extent,
    /// The number of items on each page. The key is the page's continuation token and its count of remaining items, so
    /// that a repeated page counts once.
    items_by_page: BTreeMap<(String, usize), usize>,
    promised_items: usize,
}

impl List {
    fn lacks_page(&self) -> bool {
        let has_continued_page = self.items_by_page.keys().any(|(next, _)| !next.is_empty());
        let has_last_page = self.items_by_page.keys().any(|(next, _)| next.is_empty());
        has_continued_page
            && (!has_last_page || self.items_by_page.values().sum::<usize>() < self.promised_items)
    }
}

#[derive(Debug, Default)]
pub struct Coverage {
    pub assume_complete: bool,
    /// The kinds of which the input has at least one object.
    seen: BTreeSet<&'static Kind>,
    unknown: BTreeMap<&'static Kind, Gap>,
    lists: BTreeMap<Option<&'static Kind>, List>,
    /// The kinds that had objects inside a list or an array, and not only as single documents.
    in_list: BTreeSet<&'static Kind>,
    switched_off: BTreeMap<&'static Kind, &'static str>,
    /// The kinds of evidence of which some object in the input was ignored, because it is broken or over the limit.
    lossy: BTreeSet<&'static Kind>,
    /// The kinds that came from a file that `collect` did not write.
    dumped: BTreeSet<&'static Kind>,
}

/// The nodes of which a collected snapshot has every Pod. Of any other node, it has only the Pods that a rule needed.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ListedPods {
    pub all: bool,
    pub nodes: BTreeSet<String>,
}

impl Coverage {
    pub fn mark_seen(&mut self, kind: &'static Kind) {
        self.seen.insert(kind);
    }

    pub fn mark_in_list(&mut self, kind: &'static Kind) {
        self.in_list.insert(kind);
    }

    pub fn mark_lossy(&mut self, kind: &'static Kind) {
        self.lossy.insert(kind);
    }

    /// Whether the input has objects of this kind that the snapshot lacks. The items of a list that states neither their
    /// type nor its own API version before them are not read.
    pub fn is_lossy(&self, kind: &'static Kind) -> bool {
        let has_items = self
            .lists
            .get(&Some(kind))
            .is_some_and(|list| list.promised_items > 0);
        self.lossy.contains(kind) || has_items && !self.seen.contains(kind)
    }

    pub fn mark_dumped(&mut self, kinds: impl IntoIterator<Item = &'static Kind>) {
        self.dumped.extend(kinds);
    }

    pub fn is_dumped(&self, kind: &'static Kind) -> bool {
        self.dumped.contains(kind)
    }

    /// Returns why a list of this kind has failed, even if another list of it has not.
    pub fn failure(&self, kind: &'static Kind) -> Option<&Gap> {
        self.unknown.get(kind)
    }

    pub fn mark_unknown(&mut self, kind: &'static Kind, gap: Gap) {
        self.unknown.insert(kind, gap);
    }

    /// Records that a hook does not watch this kind. The kind then counts as having no objects, because most groups
    /// need only some of the hook's kinds.
    pub fn mark_switched_off(&mut self, kind: &'static Kind, variable: &'static str) {
        self.add_page(ListPage::complete(kind));
        self.switched_off.insert(kind, variable);
    }

    /// Returns the environment variable that keeps a hook from watching this kind, if there is one.
    pub fn switch_that_hides(&self, kind: &'static Kind) -> Option<&'static str> {
        self.switched_off.get(kind).copied()
    }

    pub fn add_page(&mut self, page: ListPage) {
        let list = self.lists.entry(page.kind).or_default();
        list.extent = list.extent.max(page.extent);
        list.promised_items = list.promised_items.max(page.items + page.remaining);
        let items = list
            .items_by_page
            .entry((page.next, page.remaining))
            .or_default();
        *items = page.items.max(*items);
    }

    pub fn extent(&self, kind: &'static Kind) -> Option<Extent> {
        self.lists.get(&Some(kind)).map(|list| list.extent)
    }

    pub fn presence(&self, kind: &'static Kind) -> Presence<'_> {
        let is_seen = self.seen.contains(kind);
        let is_lone_object = kind
            .resource()
            .is_some_and(|resource| matches!(resource.scope, Scope::Named { .. }));
        // A single object does not make up for a failed list, unless we read only one object of the kind.
        if self.extent(kind) >= Some(Extent::Typed)
            || self.in_list.contains(kind)
            || is_seen && is_lone_object
        {
            return Presence::Listed;
        }
        match self.unknown.get(kind) {
            Some(gap) => Presence::Unknown(gap),
            None if is_seen || self.assume_complete => Presence::Listed,
            None => Presence::LeftOut,
        }
    }

    pub fn has_objects(&self, kind: &'static Kind) -> bool {
        self.seen.contains(kind)
    }

    pub fn mentions(&self, kind: &'static Kind) -> bool {
        self.seen.contains(kind) || self.extent(kind).is_some()
    }

    pub fn is_listed(&self, kind: &'static Kind) -> bool {
        self.presence(kind) == Presence::Listed
    }

    /// Whether the input has a list of the kind, as opposed to some objects of it.
    pub fn has_whole_list(&self, kind: &'static Kind) -> bool {
        self.extent(kind) >= Some(Extent::Typed) && !self.lacks_page(kind)
    }

    /// Whether an object of this kind that is not in the input is not in the cluster either.
    pub fn is_complete_list_of(&self, kind: &'static Kind) -> bool {
        let is_empty_list = !self.seen.contains(kind);
        self.is_listed(kind)
            && (self.assume_complete
                || is_empty_list
                || self.extent(kind) == Some(Extent::Complete))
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

    /// Returns why the input cannot be relied on for `kind`, or None if it can. A kind that the input does not mention
    /// is assumed to have no objects, unless there is a `sign` that it has some, such as a stored count above 0.
    pub fn missing_reason(&self, kind: &'static Kind, sign: Option<&str>) -> Option<Gap> {
        let (plural, command) = (kind.plural, kind.command());
        match (self.presence(kind), sign) {
            (Presence::Unknown(gap), _) => Some(Gap::new(
                gap.cause,
                format!("{plural} unknown: {gap}; run `{command}`"),
            )),
            (Presence::LeftOut, Some(sign)) => Some(
                format!("the input has no {plural}, but {sign}; add the output of `{command}`")
                    .into(),
            ),
            (Presence::LeftOut, None) | (Presence::Listed, _) => None,
        }
    }

    /// Returns why a group that has no machine of this kind in the input may still have some. `is_counted` is whether its
    /// controller counts any, and `is_wanted` is whether its spec asks for any.
    pub fn missing_machines_reason(
        &self,
        kind: &'static Kind,
        is_counted: bool,
        is_wanted: bool,
    ) -> Option<Gap> {
        if is_counted {
            return self.absence_reason(kind, Some("the group's status counts some"));
        }
        self.missing_reason(kind, is_wanted.then_some("the group should have some"))
    }

    /// Returns either of `missing_reason` and `partial_reason`, for a group that has no object of the kind.
    pub fn absence_reason(&self, kind: &'static Kind, sign: Option<&str>) -> Option<Gap> {
        self.missing_reason(kind, sign)
            .or_else(|| self.partial_reason(kind, sign))
    }

    /// Returns why the input's list of `kind` seems incomplete. This is for a group that has no object of the kind,
    /// although `sign` shows that it should have some.
    pub fn partial_reason(&self, kind: &'static Kind, sign: Option<&str>) -> Option<Gap> {
        let sign = sign?;
        if !self.is_listed(kind) || self.is_complete_list_of(kind) {
            return None;
        }
        Some(format!(
            "the input has no {} of this group, but {sign}; add the output of `{}`, or use --assume-complete if the input is complete",
            kind.plural,
            kind.command()).into())
    }
}
