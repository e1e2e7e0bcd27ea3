//! The gauges, as operations for shell-operator and as Prometheus text.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use prometheus::{IntGaugeVec, Opts, Registry, TextEncoder};
use serde::{Serialize, Serializer};

use crate::group::Source;
use crate::kind::Kind;
use crate::snapshot::Snapshot;
use crate::status::Report;

#[derive(Clone, Copy, Serialize)]
pub struct Gauge {
    name: &'static str,
    #[serde(skip)]
    help: &'static str,
}

macro_rules! gauge {
    ($suffix:literal, $help:literal) => {
        Gauge {
            name: concat!("d8_node_group_status_", $suffix),
            help: $help,
        }
    };
}

const DEPLOYMENT_INFO: Gauge = Gauge {
    name: "machine_deployment_node_group_info",
    help: "The node group of an MCM MachineDeployment.",
};
/// In the order of `Status::counts`.
const COUNTS: [Gauge; 7] = [
    gauge!("nodes", "Nodes in the group."),
    gauge!("ready", "Nodes that are Ready, cordoned or not."),
    gauge!(
        "up_to_date",
        "Nodes that have the group's current configuration."
    ),
    gauge!("instances", "Machines in the group, in any state."),
    gauge!("desired", "Machines that the group should have."),
    gauge!("min", "The group's minimum size."),
    gauge!("max", "The group's maximum size."),
];
const CONDITION: Gauge = gauge!("condition", "1 while the group's condition is True.");
const FAILURES: Gauge = gauge!(
    "machine_failures",
    "Failed machines, by the class of the failure."
);
const SKIPPED: Gauge = gauge!(
    "skipped",
    "1 while the group's input is incomplete or unreadable."
);

/// A list and not a map, as there are thousands and each is tiny.
struct Labels(Vec<(&'static str, String)>);

impl Serialize for Labels {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

#[derive(Serialize)]
pub struct Metric {
    group: String,
    #[serde(flatten)]
    action: Action,
}

#[derive(Serialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action {
    Expire,
    Set {
        #[serde(flatten)]
        gauge: Gauge,
        value: i64,
        labels: Labels,
    },
}

/// The group is expired first, so that a series leaves with its object.
pub fn all(snapshot: &Snapshot, reports: &[Report], metric_group: &str) -> Vec<Metric> {
    let actions = [Action::Expire]
        .into_iter()
        .chain(deployments(snapshot))
        .chain(reports.iter().flat_map(of_group));
    actions
        .map(|action| Metric {
            group: metric_group.into(),
            action,
        })
        .collect()
}

fn deployments(snapshot: &Snapshot) -> impl Iterator<Item = Action> {
    let whole = snapshot
        .mcm_pools
        .values()
        .map(|pool| (&pool.name, pool.group.as_ref()));
    let broken = snapshot
        .all_broken()
        .filter(|broken| broken.kind == Some(Kind::McmDeployment));
    let broken = broken.map(|broken| (&broken.name, broken.owners.first().map(|owner| &owner.1)));
    whole
        .chain(broken)
        .collect::<BTreeMap<_, _>>()
        .into_iter()
        .map(|(name, group)| {
            let labels = Labels(vec![
                ("name", name.clone()),
                ("node_group", group.cloned().unwrap_or_default()),
            ]);
            Action::Set {
                gauge: DEPLOYMENT_INFO,
                value: 1,
                labels,
            }
        })
}

fn of_group(Report { group, status, .. }: &Report) -> Vec<Action> {
    let set = |gauge, value, extra: Option<(&'static str, String)>| {
        let own = [
            ("node_group", group.name.clone()),
            ("source", group.source.name().into()),
        ];
        Action::Set {
            gauge,
            value,
            labels: Labels(own.into_iter().chain(extra).collect()),
        }
    };
    let mut actions = Vec::new();
    for (gauge, (field, value)) in COUNTS.into_iter().zip(status.counts()) {
        // Magnum states its sizes outright, and they are all there is for a group that has no Heat stack.
        let stands_alone =
            group.source == Source::Magnum && matches!(field, "desired" | "min" | "max");
        actions.extend(
            value
                .filter(|_| !group.is_skipped() || stands_alone)
                .map(|value| set(gauge, value, None)),
        );
    }
    if !group.is_skipped() {
        let conditions = status.conditions.iter().flatten();
        actions.extend(conditions.map(|it| {
            set(
                CONDITION,
                it.is_true().into(),
                Some(("type", it.kind.clone())),
            )
        }));
        let mut classes = BTreeMap::new();
        group
            .failures
            .iter()
            .for_each(|failure| *classes.entry(failure.class()).or_default() += 1);
        actions.extend(
            classes
                .into_iter()
                .map(|(class, count)| set(FAILURES, count, Some(("class", class.to_string())))),
        );
    }
    actions.push(set(SKIPPED, group.is_skipped().into(), None));
    actions
}

pub fn exposition(metrics: &[Metric]) -> Result<String> {
    let registry = Registry::new();
    let mut families = BTreeMap::new();
    for metric in metrics {
        let Action::Set {
            gauge,
            value,
            labels,
        } = &metric.action
        else {
            continue;
        };
        let family = match families.entry(gauge.name) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let family = IntGaugeVec::new(
                    Opts::new(gauge.name, gauge.help),
                    &Vec::from_iter(labels.0.iter().map(|label| label.0)),
                )?;
                registry.register(Box::new(family.clone()))?;
                new.insert(family)
            }
        };
        family
            .get_metric_with_label_values(&Vec::from_iter(labels.0.iter().map(|label| &label.1)))?
            .set(*value);
    }
    Ok(TextEncoder::new().encode_to_string(&registry.gather())?)
}
