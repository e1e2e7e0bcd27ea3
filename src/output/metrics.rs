//! Samples as operations for shell-operator, and as Prometheus text.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use prometheus::{IntGaugeVec, Opts, Registry, TextEncoder};
use serde::{Serialize, Serializer};

use crate::status::metrics::Sample;

#[derive(Serialize)]
pub struct MetricOperation<'a> {
    group: &'a str,
    #[serde(flatten)]
    action: Action<'a>,
}

#[derive(Serialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action<'a> {
    Expire,
    Set {
        name: &'static str,
        value: i64,
        #[serde(serialize_with = "as_map")]
        labels: &'a [(&'static str, String)],
    },
}

fn as_map<S: Serializer>(labels: &[(&str, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(labels.iter().map(|(name, value)| (name, value)))
}

/// The group is expired first, so that a series leaves with its object.
pub fn operations<'a>(samples: &'a [Sample], group: &'a str) -> Vec<MetricOperation<'a>> {
    let mut operations = vec![MetricOperation {
        group,
        action: Action::Expire,
    }];
    for Sample {
        gauge,
        value,
        labels,
    } in samples
    {
        operations.push(MetricOperation {
            group,
            action: Action::Set {
                name: gauge.name,
                value: *value,
                labels,
            },
        });
    }
    operations
}

pub fn exposition(samples: &[Sample]) -> Result<String> {
    let registry = Registry::new();
    let mut families = BTreeMap::new();
    for Sample {
        gauge,
        value,
        labels,
    } in samples
    {
        let (names, values): (Vec<&str>, Vec<&str>) = labels
            .iter()
            .map(|(name, value)| (*name, value.as_str()))
            .unzip();
        let family = match families.entry(gauge.name) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let family = IntGaugeVec::new(Opts::new(gauge.name, gauge.help), &names)?;
                registry.register(Box::new(family.clone()))?;
                new.insert(family)
            }
        };
        family.get_metric_with_label_values(&values)?.set(*value);
    }
    Ok(TextEncoder::new().encode_to_string(&registry.gather())?)
}
