//! Formats metric samples as operations for shell-operator, and as Prometheus text.

use std::collections::BTreeMap;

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

/// The first operation expires the whole metric group, so that a series disappears when its object does.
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

/// Encodes one gauge at a time, because the library's copy of a sample is many times the size of ours.
pub fn exposition(samples: &[Sample]) -> Result<String> {
    let mut by_name: BTreeMap<&str, Vec<&Sample>> = BTreeMap::new();
    for sample in samples {
        by_name.entry(sample.gauge.name).or_default().push(sample);
    }
    let mut text = String::new();
    for samples in by_name.values() {
        TextEncoder::new().encode_utf8(&registry_of(samples)?.gather(), &mut text)?;
    }
    Ok(text)
}

/// All the samples must belong to the same gauge.
fn registry_of(samples: &[&Sample]) -> Result<Registry> {
    let registry = Registry::new();
    let Some(Sample { gauge, labels, .. }) = samples.first() else {
        return Ok(registry);
    };
    let names: Vec<&str> = labels.iter().map(|(name, _)| *name).collect();
    let family = IntGaugeVec::new(Opts::new(gauge.name, gauge.help), &names)?;
    for Sample { labels, value, .. } in samples {
        let values: Vec<&str> = labels.iter().map(|(_, value)| value.as_str()).collect();
        family.get_metric_with_label_values(&values)?.set(*value);
    }
    registry.register(Box::new(family))?;
    Ok(registry)
}
