//! No false comfort: if one thing in a healthy group has been broken for an hour, `explain` raises an alarm. That holds
//! also for conditions, taints and Events that no rule names, so the test makes up their names.

use chrono::TimeDelta;
use proptest::prelude::*;
use serde_json::json;
use strum::VariantArray;

use crate::pool::{PLATFORMS, Platform, Pool, alarms, condition};
use crate::support::*;

#[derive(Clone, Copy, Debug, VariantArray)]
enum Fault {
    NodeDies,
    CordonStays,
    ConditionChanges,
    ConditionAppears,
    TaintStaysOnNewNode,
    TaintAppears,
    EventRepeats,
    SpotNoticeIsNotFollowed,
    RemovalHangs,
    PodFindsNoNode,
    PodFindsNoRoomInGroup,
    NodeVanishes,
    MachinesNeverJoin,
    RolloutNeverStarts,
}

/// Breaks the group, and lets an hour pass. Returns the name that an alarm must quote, or None if the platform's objects
/// cannot show this fault.
fn stage(pool: &mut Pool, fault: Fault, victim: usize, word: &str) -> Option<String> {
    let start = pool.now;
    let mut name = pool.hosts[victim].name.clone();
    let has_size = !matches!(pool.platform, Platform::Label | Platform::DeckhouseStatic);
    pool.work_since = start;
    match fault {
        Fault::NodeDies => pool.hosts[victim].set_condition(condition("Ready", "Unknown", start)),
        Fault::CordonStays => pool.hosts[victim].cordon(start),
        Fault::ConditionChanges => {
            pool.hosts[victim].set_condition(condition("Quince", "False", start))
        }
        Fault::ConditionAppears => {
            let status = if word.len().is_multiple_of(2) {
                "True"
            } else {
                "False"
            };
            pool.hosts[victim].set_condition(condition(word, status, start));
            name = word.into();
        }
        Fault::TaintStaysOnNewNode => {
            pool.register_node(victim, "True");
            pool.hosts[victim].add_taint(json!({"key": word}));
            name = word.into();
        }
        Fault::TaintAppears => {
            pool.hosts[victim].add_taint(json!({"key": word, "timeAdded": start}));
            name = word.into();
        }
        Fault::EventRepeats => name = word.into(),
        Fault::SpotNoticeIsNotFollowed => {
            pool.hosts[victim]
                .add_taint(json!({"key": "cloud.google.com/impending-node-termination"}));
            pool.hosts[victim].cordon(start);
        }
        Fault::RemovalHangs => {
            pool.hosts[victim].node["metadata"]["deletionTimestamp"] = json!(start)
        }
        Fault::PodFindsNoNode | Fault::PodFindsNoRoomInGroup => {
            let key = if matches!(fault, Fault::PodFindsNoNode) {
                word
            } else {
                pool.label()
            };
            pool.others.push(pool.pending_pod(json!({key: "pool"})));
            name = "shop/waiting".into();
        }
        Fault::NodeVanishes if has_size && pool.platform != Platform::Autoscaler => {
            pool.minimum = 0;
            pool.hosts[victim].node = json!(null);
            name.clear();
        }
        Fault::MachinesNeverJoin if has_size => {
            pool.desired += 1;
            name.clear();
        }
        Fault::RolloutNeverStarts
            if pool.is_deckhouse() || pool.platform == Platform::ClusterApi =>
        {
            pool.hosts[victim].is_outdated = true;
            name = "outdated".into();
        }
        Fault::NodeVanishes | Fault::MachinesNeverJoin | Fault::RolloutNeverStarts => return None,
    }
    pool.explain();
    pool.now += TimeDelta::hours(1);
    match fault {
        Fault::EventRepeats => {
            pool.others
                .push(pool.warning_event(&pool.hosts[victim], word, start, 12))
        }
        // The controller has just replaced the last machine that failed to join.
        Fault::MachinesNeverJoin => pool.add_host(),
        _ => {}
    }
    Some(name)
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn a_fault_of_an_hour_is_never_healthy(size in 2..7_usize, victim: prop::sample::Index, word in "[A-Z][a-z]{4,9}") {
        for platform in PLATFORMS {
            let healthy = Pool::new(platform, size).explain();
            prop_assert_eq!(&healthy["groups"][0]["health"], "healthy", "{}", healthy);
            for &fault in Fault::VARIANTS {
                let mut pool = Pool::new(platform, size);
                let Some(name) = stage(&mut pool, fault, victim.index(size), &word) else {
                    continue;
                };
                let explanation = pool.explain();
                let is_named = alarms(&explanation).iter().any(|alarm| alarm.to_string().contains(&name));
                prop_assert!(is_named, "{:?} on {:?}: no alarm has {:?} in {}", fault, platform, name, explanation);
            }
        }
    }
}
