//! One value says all about a system that owns node groups.

use crate::apis::collection::{Collection, Host, ListQuery};
use crate::fields::Field;
use crate::input::{ArchiveMember, Comparison};
use crate::model::{Finding, Gap, Group, Kind, Snapshot, StatusField};
use crate::status::Report;
use crate::status::metrics::Sample;
use crate::time::Time;

pub struct Source {
    /// As in `--hook`, `explain -o json` and the label `source`.
    pub name: &'static str,
    /// Its kinds that the API server serves. `collect` lists the others only if the first one is served.
    pub cluster_kinds: &'static [&'static Kind],
    /// Its kinds that come from other clients and from files.
    pub other_kinds: &'static [&'static Kind],
    /// Its kinds that only `explain` reads, and which objects of them `collect` should ask for.
    pub evidence_kinds: &'static [&'static Kind],
    pub evidence_queries: fn(&Snapshot) -> Vec<(&'static Kind, ListQuery)>,
    /// What only `explain` and `wait` read of its other kinds. A change in these need not run a hook.
    pub evidence_fields: &'static [(&'static Kind, &'static [Field])],
    /// The members of its debug archive that hold one kind each.
    pub archive_members: &'static [ArchiveMember],
    pub nodes: NodeUse,
    pub groups: fn(&Snapshot, Time) -> Vec<Group<'_>>,
    /// Whether its groups appear only where no source before it has any.
    pub is_last_resort: bool,
    /// Adds what it knows to the groups of the sources before it, and groups of its own for the rest.
    pub extend_groups: for<'a> fn(&'a Snapshot, &mut Vec<Group<'a>>, Time),
    /// The kind whose objects are its groups, if it has one.
    pub group_kind: Option<&'static Kind>,
    /// The kind that all its objects belong to. Where another source has groups, and there is no object of this
    /// kind or of `group_kind`, `collect` does not ask for the rest.
    pub root_kind: Option<&'static Kind>,
    /// The label by which the objects of a kind name their group, where they have one.
    pub group_labels: &'static [(&'static Kind, &'static str)],
    /// Whether a group that is not in this snapshot is certainly gone.
    pub lists_every_group: fn(&Snapshot) -> bool,
    /// Faults in the input that may hide some of its groups.
    pub input_errors: fn(&Snapshot) -> Vec<Gap>,
    /// The objects that name one of its groups.
    pub references: fn(&Snapshot) -> Vec<Reference<'_>>,
    /// Its own findings about one group. Only `explain` pays for them.
    pub diagnose: fn(&Snapshot, &Report, Time) -> Vec<Finding>,
    /// Its findings about several groups or none.
    pub diagnose_cluster: fn(&Snapshot, &[Report], Time) -> Vec<Finding>,
    /// Its own metrics, beside those of every group.
    pub samples: fn(&Snapshot) -> Vec<Sample>,
    /// The kinds that its plans rest on. Files that disagree on one are refused.
    pub comparisons: &'static [Comparison],
    /// None for a source that is only explained: nothing is written for its groups.
    pub hook: Option<HookSpec>,
}

/// What a source reads on a Node.
pub struct NodeUse {
    pub fields: &'static [Field],
    /// Where a Node names its group, so that one which cannot be decoded costs only that group.
    pub group_paths: &'static [&'static [&'static str]],
    /// Empty for a source that needs no Nodes.
    pub unknown_without: &'static [StatusField],
}

impl NodeUse {
    pub const fn new(
        fields: &'static [Field],
        group_paths: &'static [&'static [&'static str]],
    ) -> Self {
        Self {
            fields,
            group_paths,
            unknown_without: &[StatusField::Nodes],
        }
    }
}

pub struct Reference<'a> {
    pub kind: &'static str,
    pub name: &'a str,
    pub group: &'a str,
}

pub struct HookSpec {
    pub bindings: &'static [Binding],
    pub queue: &'static str,
    /// Expiring a metric group is global in the operator, so each hook needs its own.
    pub metric_group: &'static str,
    /// Only Nodes with this label are watched.
    pub node_label: Option<&'static str>,
    /// False for a run that calls a cloud several times, so that only the schedule starts one.
    pub runs_on_events: bool,
    /// Whether the hook runs `openstack`, and so needs the login from a cloud-config file.
    pub calls_openstack: bool,
    /// Adds what it needs from outside the cluster. An error is a fault in the hook's settings.
    pub collect: fn(&dyn Host, &mut Collection) -> anyhow::Result<()>,
}

pub struct Binding {
    pub kind: &'static Kind,
    pub switch: Option<Switch>,
}

/// With a binding for a kind that the cluster does not serve, the operator never runs the hook.
#[derive(Clone, Copy)]
pub struct Switch {
    /// Takes `on`, `off` or one of the kind's versions.
    pub variable: &'static str,
}

impl Binding {
    pub const fn always(kind: &'static Kind) -> Self {
        Self { kind, switch: None }
    }

    pub const fn switched(kind: &'static Kind, switch: Switch) -> Self {
        Self {
            kind,
            switch: Some(switch),
        }
    }
}

impl Source {
    /// A source that has groups and nothing else.
    pub const fn new(name: &'static str, groups: fn(&Snapshot, Time) -> Vec<Group<'_>>) -> Self {
        Self {
            name,
            cluster_kinds: &[],
            other_kinds: &[],
            evidence_kinds: &[],
            evidence_queries: |_| Vec::new(),
            evidence_fields: &[],
            archive_members: &[],
            nodes: NodeUse::new(&[], &[]),
            groups,
            is_last_resort: false,
            extend_groups: |_, _, _| {},
            group_kind: None,
            root_kind: None,
            group_labels: &[],
            lists_every_group: |_| false,
            input_errors: |_| Vec::new(),
            references: |_| Vec::new(),
            diagnose: |_, _, _| Vec::new(),
            diagnose_cluster: |_, _, _| Vec::new(),
            samples: |_| Vec::new(),
            comparisons: &[],
            hook: None,
        }
    }

    pub fn watches(&self, kind: &Kind) -> bool {
        self.hook
            .iter()
            .flat_map(|hook| hook.bindings)
            .any(|binding| binding.kind == kind)
    }
}
