//! Scripts, run by `sh` against a world that the snapshot shows only in part, and that has moved on since.
//! Shell functions stand in for the clients, and print what each would destroy.

use std::collections::BTreeSet;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum AtProvider {
    Running,
    Creating,
    Broken,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kubelet {
    Ready,
    NotReady,
    NoNode,
}

#[derive(Clone, Copy, Debug)]
struct Machine {
    provider: AtProvider,
    kubelet: Kubelet,
    is_protected: bool,
    has_owner: bool,
}

#[derive(Clone, Copy, Debug)]
struct Life {
    then: Machine,
    now: Machine,
    is_control_plane: bool,
    is_managed: bool,
    input_lacks_node: bool,
    input_lacks_owner: bool,
}

#[derive(Clone, Debug)]
struct World {
    lives: Vec<Life>,
    min: usize,
    /// By how much the request shrinks the group, or the group is above its maximum.
    surplus: usize,
    input_lacks_nodes: bool,
    is_other_cluster: bool,
    is_other_provider: bool,
}

fn machine() -> impl Strategy<Value = Machine> {
    use {AtProvider::*, Kubelet::*};
    let states = vec![
        (Running, Ready),
        (Running, Ready),
        (Running, Ready),
        (Running, NotReady),
        (Running, NoNode),
        (Creating, NoNode),
        (Creating, NoNode),
        (Creating, Ready),
        (Broken, NoNode),
        (Broken, NotReady),
    ];
    (
        select(states),
        prop::bool::weighted(0.15),
        prop::bool::weighted(0.6),
    )
        .prop_map(|((provider, kubelet), is_protected, has_owner)| Machine {
            provider,
            kubelet,
            is_protected,
            has_owner,
        })
}

prop_compose! {
    fn life()(
        then in machine(),
        later in prop::option::weighted(0.3, machine()),
        is_control_plane in prop::bool::weighted(0.05),
        is_managed in prop::bool::weighted(0.2),
        input_lacks_node in prop::bool::weighted(0.2),
        input_lacks_owner in prop::bool::weighted(0.3),
    ) -> Life {
        Life { then, now: later.unwrap_or(then), is_control_plane, is_managed, input_lacks_node, input_lacks_owner }
    }
}

prop_compose! {
    fn world()(
        lives in prop::collection::vec(life(), 4..7),
        min in 0..3_usize,
        surplus in 1..3_usize,
        input_lacks_nodes in prop::bool::weighted(0.1),
        is_other_cluster in prop::bool::weighted(0.1),
        is_other_provider in prop::bool::weighted(0.1),
    ) -> World {
        World { lives, min, surplus, input_lacks_nodes, is_other_cluster, is_other_provider }
    }
}

fn uuid(index: usize) -> String {
    format!("abcdef00-0000-4000-8000-{index:012}")
}

impl Machine {
    fn works(self) -> bool {
        self.provider == AtProvider::Running && self.kubelet == Kubelet::Ready
    }
}

impl World {
    /// Indices start at 1.
    fn each(&self) -> impl Iterator<Item = (usize, &Life)> {
        (1..).zip(&self.lives)
    }

    fn wanted(&self) -> usize {
        self.lives.len() - self.surplus
    }

    /// The snapshot's Nodes.
    fn nodes(&self, scheme: &str) -> Vec<Value> {
        let mut nodes = vec![json!({"metadata": {"name": "master", "uid": "uid-master"}})];
        for (index, life) in self.each() {
            if life.then.kubelet == Kubelet::NoNode || life.input_lacks_node {
                continue;
            }
            let mut metadata = json!({"name": format!("m{index}"), "uid": format!("uid-{index}")});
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
            }
            if life.is_control_plane {
                metadata["labels"] = json!({"node-role.kubernetes.io/control-plane": ""});
            }
            let ready = if life.then.kubelet == Kubelet::Ready {
                "True"
            } else {
                "False"
            };
            nodes.push(json!({
                "metadata": metadata,
                "spec": {"providerID": format!("{scheme}:///{}", uuid(index))},
                "status": {"conditions": [{"type": "Ready", "status": ready}]},
            }));
        }
        if self.input_lacks_nodes {
            vec![]
        } else {
            vec![json!({"kind": "NodeList", "items": nodes})]
        }
    }

    fn kubectl(&self) -> String {
        let (mut nodes, mut owners) = (
            String::from("master|uid-master|||True||||\n"),
            String::new(),
        );
        for (index, life) in self.each() {
            let Machine {
                kubelet,
                is_protected,
                has_owner,
                ..
            } = life.now;
            let ready = if kubelet == Kubelet::Ready {
                "True"
            } else {
                "False"
            };
            let labels = if life.is_control_plane {
                r#"{"node-role.kubernetes.io/control-plane":""}"#
            } else {
                ""
            };
            if kubelet != Kubelet::NoNode {
                nodes += &format!(
                    "m{index}|uid-{index}|x:///{}||{ready}||{is_protected}|{labels}|\n",
                    uuid(index)
                );
            }
            if has_owner {
                owners += &format!("owner-{index}\n");
            }
        }
        if self.is_other_cluster {
            (nodes, owners) = ("master|uid-other|||True||||\n".into(), String::new());
        }
        format!(
            r#"kubectl() {{ case "$1 $2" in 'get nodes') echo '{nodes}' ;; 'get managed'*) echo '{owners}' ;; esac; }}"#
        )
    }

    /// The script's output, or None if the plan is refused.
    fn carry_out(&self, documents: &[Value], arguments: &[&str], client: &str) -> Option<String> {
        let planned = run(
            &[&["plan", "-o", "shell"], arguments].concat(),
            stream(documents),
        );
        assert!(planned.code < 2, "{planned:?}");
        if planned.code == 1 {
            return None;
        }
        let script = format!("{}\n{client}\n{}", self.kubectl(), planned.stdout);
        let done = feed(&mut Command::new("sh"), script.as_bytes());
        assert!(
            done.code == 0 || done.stderr.contains("STOPPED: "),
            "{done:?}\n{script}"
        );
        Some(done.stdout)
    }

    fn working_after(&self, lost: &BTreeSet<usize>, works: impl Fn(Machine) -> bool) -> usize {
        self.each()
            .filter(|(index, life)| works(life.now) && !lost.contains(index))
            .count()
    }
}

fn indices(output: Option<String>) -> BTreeSet<usize> {
    output
        .unwrap_or_default()
        .split_whitespace()
        .map(|index| index.parse().unwrap())
        .collect()
}

fn vsphere(world: &World, shrinks: bool) -> BTreeSet<usize> {
    let (mut saved, mut owners, mut vms) = (json!({}), Vec::new(), String::new());
    for (index, life) in world.each() {
        let name = format!("m{index}");
        saved[&name] = json!({"index": index, "type": 1, "vm-uuid": uuid(index), "control-plane": life.is_control_plane});
        if life.then.has_owner && !life.input_lacks_owner {
            let metadata = json!({"name": name, "uid": format!("owner-{index}")});
            owners.push(
                json!({"metadata": metadata, "spec": {"nodegroup": "pool"}, "status": {"code": 1}}),
            );
        }
        if !world.is_other_provider {
            vms += &format!(
                "{name} | {0}) printf 'Name: {name}\\n UUID: {0}\\n Power state: poweredOn\\n' ;; ",
                uuid(index)
            );
        }
    }
    let max = if shrinks { 9 } else { world.wanted() };
    let mut documents = world.nodes("vsphere");
    documents.push(json!({"groups": {"pool": {"status": 1, "minSize": world.min, "maxSize": max, "nodes": saved}}}));
    documents.push(json!({"managed_nodes": owners}));
    let govc = format!(
        r#"govc() {{ case $1 in vm.info) for vm; do case $vm in {vms} esac; done ;; vm.destroy) echo "${{2#m}}" ;; esac; }}"#
    );
    let size = format!("--size={}", world.min.max(1));
    indices(world.carry_out(
        &documents,
        &Vec::from_iter(shrinks.then_some(size.as_str())),
        &govc,
    ))
}

fn kops(world: &World) -> BTreeSet<usize> {
    let status = |machine: Machine| match machine.provider {
        AtProvider::Running => "ACTIVE",
        AtProvider::Creating => "BUILD",
        AtProvider::Broken => "ERROR",
    };
    let (mut servers, mut listing) = (Vec::new(), String::new());
    for (index, life) in world.each() {
        let metadata =
            json!({"k8s": "c", "KopsInstanceGroup": "ig", "KopsName": format!("ig-{index}-c")});
        servers.push(json!({"id": uuid(index), "name": format!("m{index}"), "status": status(life.then), "metadata": metadata}));
        let id = uuid(if world.is_other_provider {
            index + 100
        } else {
            index
        });
        listing += &format!("{id} {} None\n", status(life.now));
    }
    let mut documents = world.nodes("openstack");
    documents.extend([
        json!({"kind": "InstanceGroup", "metadata": {"name": "ig", "labels": {"kops.k8s.io/cluster": "c"}},
            "spec": {"role": "Node", "minSize": world.min, "maxSize": world.wanted()}}),
        json!({"servers": servers, "server_groups": [{"id": "g", "name": "c-ig", "policy": "anti-affinity"}]}),
    ]);
    let openstack = format!(
        r#"openstack() {{ case $* in *--marker*) ;; *list*) echo '{}' ;; *delete*) echo "${{5##*-}}" ;; esac; }}"#,
        listing.trim_end()
    );
    indices(world.carry_out(&documents, &[], &openstack))
}

/// With `turnover`, somebody has since deleted minion 1 and grown the group again.
fn magnum(world: &World, named: Option<usize>, turnover: bool) -> BTreeSet<usize> {
    let status = |machine: Machine| match machine.provider {
        AtProvider::Running => "CREATE_COMPLETE",
        AtProvider::Creating => "CREATE_IN_PROGRESS",
        AtProvider::Broken => "CREATE_FAILED",
    };
    let size = world.lives.len();
    let (mut rows, mut refs_map, mut members) = (Vec::new(), json!({}), Vec::new());
    for (index, life) in world.each() {
        rows.push(json!({"stack_name": "s-kube_minions-x", "resource_name": index.to_string(),
            "physical_resource_id": format!("stack-{index}"), "resource_status": status(life.then)}));
        refs_map[index.to_string()] = json!(uuid(index));
        members.push((index, status(life.now)));
    }
    let outputs = json!([{"output_key": "refs_map", "output_value": refs_map}]);
    let mut documents = world.nodes("openstack");
    documents.extend([
        json!({"uuid": "g", "name": "workers", "cluster_id": "c", "stack_id": "s", "status": "UPDATE_COMPLETE",
            "node_count": size, "min_node_count": world.min}),
        json!({"id": "m", "parent": "s", "stack_name": "s-kube_minions-x", "outputs": outputs}),
        json!(rows),
    ]);
    if turnover {
        members.remove(0);
        members.push((size + 1, "CREATE_COMPLETE"));
    }
    let listing: String = members
        .iter()
        .map(|(index, status)| format!("{index} stack-{index} {status}\n"))
        .collect();
    let refs_map: serde_json::Map<_, _> = members
        .iter()
        .map(|&(index, _)| (index.to_string(), json!(uuid(index))))
        .collect();
    let shown = json!({"outputs": [{"output_key": "refs_map", "output_value": refs_map}]});
    let count = if world.is_other_provider {
        "return 1".into()
    } else {
        format!("echo {size}")
    };
    let openstack = format!(
        r#"openstack() {{ case $* in *'nodegroup show'*) {count} ;; *'resource list'*) echo '{listing}' ;;
            'stack show'*) echo '{shown:#}' ;; *resize*) echo "$*" ;; esac; }}"#
    );
    let change = named.map_or(format!("--size={}", world.wanted()), |index| {
        format!("--delete={}", uuid(index))
    });
    let request = world
        .carry_out(&documents, &[&change], &openstack)
        .unwrap_or_default();
    let Some(count) = request.split_whitespace().last() else {
        return BTreeSet::new();
    };
    let is_named = |index: usize| {
        request.contains(&uuid(index)) || request.contains(&format!("remove {index} "))
    };
    let all: BTreeSet<usize> = members.iter().map(|&(index, _)| index).collect();
    let kept = all
        .iter()
        .copied()
        .filter(|&index| !is_named(index))
        .take(count.parse().unwrap())
        .collect();
    &all - &kept
}

/// Runs `property` on seeded worlds. It tells whether the script destroyed anything, as some must.
fn for_any_world(property: impl Fn(&World, u8) -> bool) {
    let destructive = std::cell::Cell::new(0);
    let mut runner = proptest::test_runner::TestRunner::new(seeded(200));
    let outcome = runner.run(&(world(), any::<u8>()), |(world, choice)| {
        destructive.set(destructive.get() + usize::from(property(&world, choice)));
        Ok(())
    });
    outcome.unwrap();
    assert!(
        destructive.get() >= 20,
        "only {} scripts destroyed anything",
        destructive.get()
    );
}

#[test]
fn vsphere_loses_a_node_only_to_a_shrink_a_trim_or_a_deleted_owner() {
    for_any_world(|world, choice| {
        let lost = vsphere(world, choice % 2 == 0);
        for (index, life) in world.each().filter(|(index, _)| lost.contains(index)) {
            assert!(
                !life.is_control_plane && !world.is_other_cluster,
                "m{index}"
            );
            if life.now.kubelet == Kubelet::NoNode {
                continue;
            }
            assert!(
                life.then.kubelet != Kubelet::NoNode && !life.input_lacks_node,
                "m{index} went for an absence"
            );
            if life.is_managed {
                assert!(!life.now.has_owner, "m{index} has an owner");
                continue;
            }
            let ready = world.working_after(&lost, |machine| machine.kubelet == Kubelet::Ready);
            assert!(
                !life.now.is_protected
                    && (life.now.kubelet != Kubelet::Ready || ready >= world.min),
                "m{index}"
            );
        }
        !lost.is_empty()
    });
}

#[test]
fn a_kops_trim_keeps_the_minimum_of_working_servers() {
    for_any_world(|world, _| {
        let lost = kops(world);
        let works = |machine: Machine| {
            machine.works() || world.input_lacks_nodes && machine.provider == AtProvider::Running
        };
        for (index, life) in world.each().filter(|(index, _)| lost.contains(index)) {
            assert!(
                index > world.wanted() && !world.is_other_provider,
                "m{index}"
            );
            assert!(
                !works(life.now) || world.working_after(&lost, works) >= world.min,
                "m{index}"
            );
            assert!(
                !life.is_control_plane
                    || life.now.kubelet == Kubelet::NoNode
                    || world.input_lacks_nodes
            );
        }
        !lost.is_empty()
    });
}

#[test]
fn magnum_loses_a_running_minion_only_by_name() {
    for_any_world(|world, choice| {
        let named = (choice % 4 == 0).then_some(1 + usize::from(choice / 4) % 2);
        let lost = magnum(world, named, choice % 7 == 0);
        for &index in &lost {
            let now = world.lives.get(index - 1).map(|life| life.now);
            let is_idle = now.is_some_and(|now| {
                now.kubelet == Kubelet::NoNode && now.provider != AtProvider::Running
            });
            assert!(
                named.map_or(is_idle, |named| named == index),
                "minion {index}"
            );
        }
        !lost.is_empty()
    });
}
