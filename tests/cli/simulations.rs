//! No false alarm: a group that scales, rolls out and replaces spot machines as it should raises no warning at any step.

use chrono::TimeDelta;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::pool::{PLATFORMS, Platform, Pool, alarms, condition};
use crate::support::*;

#[derive(Clone, Copy, Debug)]
enum Work {
    ScaleUp,
    ScaleDown,
    Rollout,
    SpotReplacement,
}

struct Simulation {
    pool: Pool,
    /// How long each step takes.
    pause: TimeDelta,
}

impl Simulation {
    /// Checks the group at the start and at the end of a step.
    fn step(&mut self, name: &str) {
        for pause in [TimeDelta::zero(), self.pause] {
            self.pool.now += pause;
            let explanation = self.pool.explain();
            let alarms = alarms(&explanation);
            assert!(
                alarms.is_empty(),
                "{:?}, {name}: {alarms:#?}\n{}",
                self.pool.platform,
                self.pool.objects()
            );
        }
    }

    fn perform(&mut self, work: Work) {
        let is_static = self.pool.platform == Platform::DeckhouseStatic;
        self.pool.work_since = self.pool.now;
        match work {
            _ if is_static => self.update_in_place(),
            Work::Rollout if self.pool.is_deckhouse() => self.update_in_place(),
            Work::Rollout => self.replace_all(),
            Work::ScaleUp => self.scale_up(),
            Work::ScaleDown => {
                self.scale_up();
                self.scale_down();
            }
            Work::SpotReplacement => self.replace_spot_machine(),
        }
        self.step("at rest");
    }

    fn scale_up(&mut self) {
        let pod = self.pool.pending_pod(json!({self.pool.label(): "pool"}));
        self.pool.desired += 1;
        // Nothing shows that a group which is known only by its Nodes is growing, so its pods must not wait for long.
        if self.pool.platform != Platform::Label || self.pause < TimeDelta::seconds(75) {
            self.pool.others.push(pod);
        }
        self.step("the size is raised");
        self.pool.add_host();
        self.boot_newest();
    }

    fn boot_newest(&mut self) {
        self.step("the machine boots");
        let last = self.pool.hosts.len() - 1;
        self.pool.register_node(last, "False");
        let event = self.pool.warning_event(
            &self.pool.hosts[last],
            "InvalidDiskCapacity",
            self.pool.now,
            1,
        );
        self.pool.others.push(event);
        for key in ["node.cilium.io/agent-not-ready", "example.com/warming-up"] {
            self.pool.hosts[last].add_taint(json!({"key": key}));
        }
        self.step("the Node has registered");
        self.pool.hosts[last].set_condition(condition("Ready", "True", self.pool.now));
        self.step("the Node is Ready, but tainted");
        self.pool.hosts[last].set_condition(condition("NetworkingReady", "True", self.pool.now));
        self.pool.hosts[last].make_schedulable();
        self.pool.others.retain(|object| object["kind"] != "Pod");
    }

    fn scale_down(&mut self) {
        let taint = json!({"key": "ToBeDeletedByClusterAutoscaler", "value": self.pool.now.timestamp().to_string()});
        self.pool.hosts[0].add_taint(taint);
        self.step("the node is tainted");
        self.pool.desired -= 1;
        self.pool.work_since = self.pool.now;
        self.remove_oldest();
    }

    fn remove_oldest(&mut self) {
        let now = self.pool.now;
        self.pool.hosts[0].deleting_since = Some(now);
        self.pool.hosts[0].cordon(now);
        let event = self
            .pool
            .warning_event(&self.pool.hosts[0], "FailedDraining", now, 1);
        self.pool.others.push(event);
        self.step("the node is drained");
        self.pool.others.pop();
        self.pool.hosts[0].set_condition(condition("Ready", "Unknown", self.pool.now));
        self.step("the VM is deleted");
        self.pool.hosts.remove(0);
    }

    fn replace_all(&mut self) {
        for host in &mut self.pool.hosts {
            host.is_outdated = true;
        }
        for _ in 0..self.pool.desired {
            self.pool.add_host();
            self.boot_newest();
            self.remove_oldest();
        }
    }

    fn replace_spot_machine(&mut self) {
        let now = self.pool.now;
        self.pool.hosts[0].add_taint(json!({"key": "aws-node-termination-handler/spot-itn"}));
        self.pool.hosts[0].cordon(now);
        self.step("the notice has come");
        self.pool.hosts[0].set_condition(condition("Ready", "Unknown", self.pool.now));
        self.step("the VM is gone");
        self.pool.hosts.remove(0);
        self.pool.work_since = self.pool.now;
        self.pool.add_host();
        self.boot_newest();
    }

    fn annotate(&mut self, position: usize, marks: &[(&str, &str)]) {
        let annotations = marks
            .iter()
            .map(|(key, value)| (format!("update.node.deckhouse.io/{key}"), json!(value)));
        self.pool.hosts[position].node["metadata"]["annotations"] =
            Value::Object(annotations.collect());
    }

    fn update_in_place(&mut self) {
        let positions = 0..self.pool.hosts.len();
        for host in &mut self.pool.hosts {
            host.is_outdated = true;
        }
        self.step("the configuration has changed");
        for position in positions.clone() {
            self.annotate(position, &[("waiting-for-approval", "")]);
        }
        for position in positions {
            self.annotate(
                position,
                &[
                    ("approved", ""),
                    ("disruption-required", ""),
                    ("draining", "bashible"),
                ],
            );
            self.pool.hosts[position].cordon(self.pool.now);
            self.step("the node is drained");
            self.annotate(
                position,
                &[
                    ("approved", ""),
                    ("disruption-approved", ""),
                    ("drained", "bashible"),
                ],
            );
            self.pool.hosts[position].set_condition(condition("Ready", "Unknown", self.pool.now));
            self.step("the node restarts");
            self.annotate(position, &[]);
            let host = &mut self.pool.hosts[position];
            host.set_condition(condition("Ready", "True", self.pool.now));
            host.make_schedulable();
            host.is_outdated = false;
        }
    }
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn ordinary_work_raises_no_warning(
        seconds in 20..280_i64,
        size in select(vec![2, 3]),
        works in Just(vec![Work::ScaleUp, Work::ScaleDown, Work::Rollout, Work::SpotReplacement]).prop_shuffle(),
    ) {
        for platform in PLATFORMS {
            let mut simulation = Simulation { pool: Pool::new(platform, size), pause: TimeDelta::seconds(seconds) };
            for &work in &works {
                simulation.perform(work);
            }
        }
    }
}
