//! Parses the text format in which cluster-autoscaler writes its status up to version 1.29.

use super::status::{Backoff, GroupStatus, Health, Status, go_time};
use crate::time::Time;

pub const START: &str = "Cluster-autoscaler status at ";

pub fn parse(text: &str) -> Result<Status, String> {
    let mut status = Status {
        time: text.trim_start().strip_prefix(START).and_then(go_time),
        ..Status::default()
    };
    let (cluster_wide, groups) = text.split_once("NodeGroups:").unwrap_or((text, ""));
    if let Some(health) = Condition::named("Health:", cluster_wide) {
        status.health = health.as_health();
    }
    for block in groups.split("Name:").skip(1) {
        let id = block.lines().next().unwrap_or_default().trim();
        let incomplete = || format!("the Health line of {id:?} is missing or cut short");
        let health = Condition::named("Health:", block).ok_or_else(incomplete)?;
        let scale_up_in =
            |state| Condition::named("ScaleUp:", block).filter(|scale_up| scale_up.word() == state);
        status.groups.get_or_insert_default().push(GroupStatus {
            id: id.into(),
            health: health.as_health(),
            target: health
                .number("cloudProviderTarget")
                .ok_or_else(incomplete)?,
            min: health.number("minSize").ok_or_else(incomplete)?,
            max: health.number("maxSize").ok_or_else(incomplete)?,
            scaling_up_since: scale_up_in("InProgress").and_then(|scale_up| scale_up.since()),
            backoff: scale_up_in("Backoff").map(|scale_up| Backoff {
                since: scale_up.since(),
                ..Backoff::default()
            }),
        });
    }
    Ok(status)
}

/// A line such as `Health: Healthy (ready=1 unready=0 …)`, and the lines below it, which have its times.
struct Condition<'a> {
    line: &'a str,
    below: &'a str,
}

impl<'a> Condition<'a> {
    fn named(title: &str, block: &'a str) -> Option<Self> {
        let (_, rest) = block.split_once(title)?;
        let (line, below) = rest.split_once('\n').unwrap_or((rest, ""));
        Some(Self { line, below })
    }

    fn word(&self) -> &str {
        self.line.split_whitespace().next().unwrap_or_default()
    }

    /// Returns the number after `key=`. The whole key must match, because `unready=` also contains `ready=`.
    fn number(&self, key: &str) -> Option<u32> {
        let mut pairs = self
            .line
            .split([' ', '(', ')', ',', '\r'])
            .filter_map(|word| word.split_once('='));
        pairs.find(|(own, _)| *own == key)?.1.parse().ok()
    }

    fn since(&self) -> Option<Time> {
        self.below
            .lines()
            .take(2)
            .find_map(|line| go_time(line.trim().strip_prefix("LastTransitionTime:")?))
    }

    fn as_health(&self) -> Health {
        let count = |key| self.number(key).unwrap_or(0);
        Health {
            is_unhealthy: self.word() == "Unhealthy",
            since: self.since(),
            registered: count("registered"),
            ready: count("ready"),
            unready: count("unready").saturating_add(count("longNotStarted")),
            unregistered: 0,
            long_unregistered: count("longUnregistered"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "Cluster-autoscaler status at 2026-12-25 09:05:30.5 +0100 CET:
Cluster-wide:
  Health:      Healthy (ready=7 unready=0 (resourceUnready=0) notStarted=0 registered=7 longUnregistered=0)

NodeGroups:
  Name:        https://example.com/zones/a/instanceGroups/pool
  Health:      Unhealthy (unready=4 (resourceUnready=9) ready=1 longUnregistered=2 registered=5 cloudProviderTarget=7 (minSize=0, maxSize=8))
               LastProbeTime:      2026-12-25 08:05:29 +0000 UTC m=+100.1
               LastTransitionTime: 0001-01-01 00:00:00 +0000 UTC
  ScaleUp:     Backoff (ready=1 cloudProviderTarget=7)
               LastProbeTime:      2026-12-25 08:05:29 +0000 UTC m=+100.1
               LastTransitionTime: 2026-12-25 08:00:00 +0000 UTC m=+10.2
";

    #[test]
    fn keys_are_matched_whole_and_times_belong_to_their_line() {
        let expected = GroupStatus {
            id: "https://example.com/zones/a/instanceGroups/pool".into(),
            health: Health {
                is_unhealthy: true,
                since: None,
                registered: 5,
                ready: 1,
                unready: 4,
                unregistered: 0,
                long_unregistered: 2,
            },
            target: 7,
            min: 0,
            max: 8,
            scaling_up_since: None,
            backoff: Some(Backoff {
                since: "2026-12-25T08:00:00Z".parse().ok(),
                ..Backoff::default()
            }),
        };
        let status = parse(TEXT).unwrap();
        assert_eq!(status.time, "2026-12-25T08:05:30.5Z".parse().ok());
        assert_eq!(status.groups, Some(vec![expected]));
        assert_eq!(parse(&TEXT.replace('\n', "\r\n")), Ok(status));
    }

    #[test]
    fn a_group_that_is_cut_short_has_no_size_of_zero() {
        let (start, _) = TEXT.split_once("cloudProviderTarget").unwrap();
        assert!(parse(start).unwrap_err().contains("cut short"));
    }
}
