//! What a source or an enricher reads. The reader, `collect` and the hooks' filters are all built from these lists.

use crate::apis::collection::ListQuery;
use crate::fields::Field;
use crate::input::{ArchiveFolder, ArchiveMember};
use crate::model::{EventKind, GroupNamer, Kind, NodeMark, Snapshot, StatusField};

pub struct Inputs {
    /// The kind whose objects are the groups themselves, if there is one.
    pub group_kind: Option<&'static Kind>,
    /// The kinds that the API server serves. If it does not serve `group_kind`, `collect` skips all of them.
    pub cluster_kinds: &'static [&'static Kind],
    /// The kinds that come from other clients and from files.
    pub other_kinds: &'static [&'static Kind],
    pub nodes: NodeInputs,
    pub evidence: Evidence,
    pub shortcuts: Shortcuts,
    /// The files in this system's debug archive that hold one kind each.
    pub archive_members: &'static [ArchiveMember],
    /// The folders by which this system's support archives are recognized.
    pub archive_folders: &'static [ArchiveFolder],
}

pub struct NodeInputs {
    /// A Node keeps only the labels and annotations that some source lists here.
    pub fields: &'static [Field],
    /// The fields that this system may set on a Node of any source's group. Every hook keeps them.
    pub fields_for_every_hook: &'static [Field],
    /// Where a Node names its group. With these paths, a Node that cannot be decoded makes only that group unknown.
    pub group_paths: &'static [&'static [&'static str]],
    /// Like `group_paths`, for a source whose Nodes do not have their group's name as the value of one field.
    pub group_namer: Option<GroupNamer>,
    /// What is unknown about a group if the input has no Nodes. It is empty for a source that does not need them.
    pub unknown_without: &'static [StatusField],
    pub marks: &'static [NodeMark],
}

/// The input that only findings depend on. No status depends on it, so a hook does not read it.
pub struct Evidence {
    pub events: &'static [EventKind],
    /// Kinds that `collect` lists only when `queries` asks for them.
    pub kinds: &'static [&'static Kind],
    /// Chooses what to list, given the groups, machines and Nodes that are already collected.
    pub queries: fn(&Snapshot) -> Vec<(&'static Kind, ListQuery)>,
    /// More fields of the kinds that a hook also watches. A change in these fields does not run the hook.
    pub fields: &'static [(&'static Kind, &'static [Field])],
}

/// Facts that let `collect` make fewer or smaller requests.
pub struct Shortcuts {
    /// The kind that all the source's objects belong to. If there is no object of this kind or of `group_kind`, and
    /// another source has groups, `collect` skips the source's other kinds. If there is one, `collect` lists them even
    /// where `group_kind` is not served.
    pub root_kind: Option<&'static Kind>,
    /// The label by which the objects of a kind name their group. With `-g`, `collect` lists only those objects.
    pub group_labels: &'static [(&'static Kind, &'static str)],
}

impl Inputs {
    pub const NONE: Self = Self {
        group_kind: None,
        cluster_kinds: &[],
        other_kinds: &[],
        nodes: NodeInputs::NONE,
        evidence: Evidence::NONE,
        shortcuts: Shortcuts::NONE,
        archive_members: &[],
        archive_folders: &[],
    };

    /// Returns `group_kind` if the API server serves it, as it does Deckhouse's NodeGroups but not Magnum's node groups.
    pub fn group_kind_in_cluster(&self) -> Option<&'static Kind> {
        self.group_kind
            .filter(|kind| self.cluster_kinds.contains(kind))
    }
}

impl NodeInputs {
    pub const NONE: Self = Self {
        fields: &[],
        fields_for_every_hook: &[],
        group_paths: &[],
        group_namer: None,
        unknown_without: &[],
        marks: &[],
    };

    /// Whether the Nodes alone show which of the source's groups they are in.
    pub fn name_their_groups(&self) -> bool {
        !self.group_paths.is_empty() || self.group_namer.is_some()
    }

    /// Describes a source whose groups cannot be counted without their Nodes.
    pub const fn required(
        fields: &'static [Field],
        group_paths: &'static [&'static [&'static str]],
    ) -> Self {
        Self {
            fields,
            group_paths,
            unknown_without: &[StatusField::Nodes],
            ..Self::NONE
        }
    }
}

impl Evidence {
    pub const NONE: Self = Self {
        events: &[],
        kinds: &[],
        queries: |_| Vec::new(),
        fields: &[],
    };

    pub const fn events(events: &'static [EventKind]) -> Self {
        Self {
            events,
            ..Self::NONE
        }
    }
}

impl Shortcuts {
    pub const NONE: Self = Self {
        root_kind: None,
        group_labels: &[],
    };
}
