//! Simulates a group of machines that a snapshot shows only in part, and that has changed since the snapshot. Shell
//! functions replace the clients. The functions keep their state in files, and print each Node that they drain and each
//! machine that they destroy.

use std::collections::BTreeSet;
use std::process::Command;

use proptest::bool::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtProvider {
    Running,
    Creating,
    Broken,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kubelet {
    Ready,
    Cordoned,
    Dead,
    NoNode,
}

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub provider: AtProvider,
    pub kubelet: Kubelet,
    pub is_protected: bool,
    pub has_owner: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Life {
    pub then: Machine,
    pub now: Machine,
    pub is_control_plane: bool,
    pub is_managed: bool,
    pub input_lacks_node: bool,
    pub input_lacks_owner: bool,
}

/// What has gone wrong with the input, or between the plan and its script.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    None,
    InputLacksNodes,
    /// The input also has a list of Nodes from before the last machine was added.
    OlderDump,
    /// The provider's documents come from another cluster that uses the same names.
    OtherClustersFiles,
    ScriptReachesOtherCluster,
    ScriptReachesOtherProvider,
    /// Machine 1 has been removed.
    MemberLeft,
    MemberJoined,
}

#[derive(Clone, Debug)]
pub struct World {
    pub lives: Vec<Life>,
    pub min: usize,
    /// How many machines the request removes, or how far the group is above its maximum.
    pub surplus: usize,
    pub mishap: Mishap,
}

/// What a script did. Machines are identified by their indices.
#[derive(Debug, Default)]
pub struct Outcome {
    pub lost: BTreeSet<usize>,
    pub drained: BTreeSet<usize>,
}

fn machine() -> impl Strategy<Value = Machine> {
    use AtProvider::*;
    use Kubelet::*;
    let troubles = vec![
        (Running, Cordoned),
        (Running, Dead),
        (Running, NoNode),
        (Creating, NoNode),
        (Creating, NoNode),
        (Creating, Ready),
        (Broken, NoNode),
        (Broken, Dead),
    ];
    let state = prop_oneof![Just((Running, Ready)), select(troubles)];
    (state, weighted(0.15), weighted(0.6)).prop_map(
        |((provider, kubelet), is_protected, has_owner)| Machine {
            provider,
            kubelet,
            is_protected,
            has_owner,
        },
    )
}

prop_compose! {
    fn life()(
        then in machine(),
        later in prop::option::weighted(0.2, machine()),
        is_control_plane in weighted(0.05),
        is_managed in weighted(0.2),
        input_lacks_node in weighted(0.05),
        input_lacks_owner in weighted(0.3),
    ) -> Life {
        Life { then, now: later.unwrap_or(then), is_control_plane, is_managed, input_lacks_node, input_lacks_owner }
    }
}

pub fn world() -> impl Strategy<Value = World> {
    use Mishap::*;
    let mishaps = vec![
        InputLacksNodes,
        OlderDump,
        OtherClustersFiles,
        ScriptReachesOtherCluster,
        ScriptReachesOtherProvider,
        MemberLeft,
        MemberJoined,
    ];
    let mishap = prop_oneof![Just(None), select(mishaps)];
    (
        prop::collection::vec(life(), 4..7),
        0..3_usize,
        1..3_usize,
        mishap,
    )
        .prop_map(|(lives, min, surplus, mishap)| World {
            lives,
            min,
            surplus,
            mishap,
        })
}

pub fn uuid(index: usize) -> String {
    format!("abcdef00-0000-4000-8000-{index:012}")
}

impl Machine {
    pub const NEW: Self = Self {
        provider: AtProvider::Running,
        kubelet: Kubelet::Ready,
        is_protected: false,
        has_owner: false,
    };

    pub fn has_ready_node(self) -> bool {
        matches!(self.kubelet, Kubelet::Ready | Kubelet::Cordoned)
    }
}

impl Life {
    pub fn has_node_in_input(&self) -> bool {
        self.then.kubelet != Kubelet::NoNode && !self.input_lacks_node
    }
}

impl World {
    /// Indices start at 1.
    pub fn each(&self) -> impl Iterator<Item = (usize, &Life)> {
        (1..).zip(&self.lives)
    }

    /// The machines that exist when the script runs.
    pub fn now(&self) -> Vec<(usize, Machine)> {
        let mut machines = Vec::from_iter(self.each().map(|(index, life)| (index, life.now)));
        match self.mishap {
            Mishap::MemberLeft => _ = machines.remove(0),
            Mishap::MemberJoined => machines.push((machines.len() + 1, Machine::NEW)),
            _ => {}
        }
        machines
    }

    pub fn wanted(&self) -> usize {
        self.lives.len() - self.surplus
    }

    /// A machine's UUID in the provider's documents.
    pub fn uuid_in_files(&self, index: usize) -> String {
        uuid(if self.mishap == Mishap::OtherClustersFiles {
            index + 100
        } else {
            index
        })
    }

    pub fn working_after(&self, lost: &BTreeSet<usize>, works: impl Fn(Machine) -> bool) -> usize {
        self.now()
            .iter()
            .filter(|(index, machine)| works(*machine) && !lost.contains(index))
            .count()
    }

    /// The snapshot's lists of Nodes.
    pub fn nodes(&self, scheme: &str) -> Vec<Value> {
        let mut nodes = vec![json!({"metadata": {"name": "master", "uid": "uid-master"}})];
        for (index, life) in self.each().filter(|(_, life)| life.has_node_in_input()) {
            nodes.push(node(index, life, scheme));
        }
        let list = |nodes: &[Value]| json!({"kind": "NodeList", "items": nodes});
        match self.mishap {
            Mishap::InputLacksNodes => Vec::new(),
            Mishap::OlderDump => {
                let mut older = nodes[..nodes.len() - 1].to_vec();
                older.push(node(
                    9,
                    &Life {
                        then: Machine::NEW,
                        ..self.lives[0]
                    },
                    scheme,
                ));
                vec![list(&older), list(&nodes)]
            }
            _ => vec![list(&nodes)],
        }
    }

    fn kubectl(&self) -> String {
        let (mut nodes, mut owners) = (
            String::from("echo 'master|uid-master|||True'\n"),
            String::new(),
        );
        for (index, machine) in self.now() {
            let is_control_plane = self
                .lives
                .get(index - 1)
                .is_some_and(|life| life.is_control_plane);
            let labels = if is_control_plane {
                r#"{"node-role.kubernetes.io/control-plane":""}"#
            } else {
                ""
            };
            let ready = if machine.has_ready_node() {
                "True"
            } else {
                "False"
            };
            let (id, is_protected, is_cordoned) = (
                uuid(index),
                machine.is_protected,
                machine.kubelet == Kubelet::Cordoned,
            );
            if machine.kubelet != Kubelet::NoNode {
                nodes += &format!(
                    "cordon={is_cordoned}; [ ! -e cordoned-m{index} ] || cordon=true
                    [ -e deleted-m{index} ] || echo 'm{index}|uid-{index}|x:///{id}||{ready}||{is_protected}|{labels}||||'$cordon'|pool'\n"
                );
            }
            if machine.has_owner {
                owners += &format!("owner-{index}\n");
            }
        }
        if self.mishap == Mishap::ScriptReachesOtherCluster {
            (nodes, owners) = ("echo 'master|uid-other|||True'".into(), String::new());
        }
        format!(
            r#"kubectl() {{ case "$1 $2" in
                'get nodes') {nodes} ;;
                'get managed'*) echo '{owners}' ;;
                drain*) echo "drain ${{2#m}}"; : > "cordoned-$2" ;;
                'delete node') : > "deleted-$3" ;;
            esac; }}
            destroy() {{ echo "destroy $1"; : > "gone-$1"; }}"#
        )
    }

    /// Makes a plan and runs its script. For every source, this asserts that the script did what its exit code claims,
    /// drained each Ready Node before destroying its machine, and drained no dead Node.
    pub fn carry_out(&self, documents: &[Value], arguments: &[&str], client: &str) -> Outcome {
        let planned = run(
            &[&["plan", "-o", "shell"], arguments].concat(),
            stream(documents),
        );
        assert!(planned.code < 2, "{planned:?}");
        let script = format!("{}\n{client}\n{}", self.kubectl(), planned.stdout);
        let state = tempfile::tempdir().unwrap();
        let done = feed(
            Command::new("sh")
                .current_dir(&state)
                .env("WAIT_SECONDS", "1"),
            script.as_bytes(),
        );
        let machines = |action: &str| {
            let indices = done
                .stdout
                .lines()
                .filter_map(|line| line.strip_prefix(action));
            indices.map(|index| index.parse().unwrap()).collect()
        };
        let outcome = Outcome {
            lost: machines("destroy "),
            drained: machines("drain "),
        };
        match done.code {
            0 => {
                let absent = done.stderr.matches("vCenter has no VM").count();
                assert_eq!(
                    outcome.lost.len() + absent,
                    script.matches("# REMOVES").count(),
                    "{done:?}"
                );
            }
            3 => assert!(done.stderr.contains("LEFT TO DO: "), "{done:?}"),
            _ => assert!(
                done.stderr.contains(if planned.code == 0 {
                    "STOPPED: "
                } else {
                    "REFUSED: "
                }),
                "{done:?}\n{script}"
            ),
        }
        for (index, machine) in self.now() {
            let is_drained = outcome.drained.contains(&index);
            if machine.has_ready_node() {
                assert!(
                    is_drained || !outcome.lost.contains(&index),
                    "m{index} was not drained"
                );
            } else {
                assert!(!is_drained, "the drain of m{index} would hang");
            }
        }
        outcome
    }
}

fn node(index: usize, life: &Life, scheme: &str) -> Value {
    let mut metadata =
        json!({"name": format!("m{index}"), "uid": format!("uid-{index}"), "labels": {}});
    if scheme == "vsphere" {
        metadata["annotations"] = json!({
            "cluster.autoscaler.nodegroup/name": "pool",
            "cluster.autoscaler.nodegroup/node-index": index.to_string(),
            "cluster.autoscaler.nodegroup/autoprovision": (!life.is_managed).to_string(),
            "cluster.autoscaler.nodegroup/managed": life.is_managed.to_string(),
            "cluster-autoscaler.kubernetes.io/scale-down-disabled": life.then.is_protected.to_string(),
        });
        metadata["ownerReferences"] =
            json!([{"kind": "ManagedNode", "uid": format!("owner-{index}")}]);
    } else {
        metadata["labels"]["magnum.openstack.org/nodegroup"] = json!("workers");
    }
    if life.is_control_plane {
        metadata["labels"]["node-role.kubernetes.io/control-plane"] = json!("");
    }
    json!({
        "metadata": metadata,
        "spec": {"providerID": format!("{scheme}:///{}", uuid(index)), "unschedulable": life.then.kubelet == Kubelet::Cordoned},
        "status": {"conditions": [{"type": "Ready", "status": if life.then.has_ready_node() { "True" } else { "False" }}]},
    })
}
