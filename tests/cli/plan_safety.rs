//! Checks what each source's scripts destroy, in the simulated situations of `plan_world`.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use serde_json::json;

use crate::plan_world::{AtProvider, Kubelet, Machine, Mishap, World, uuid, world};
use crate::support::*;

fn vsphere(world: &World, max: usize, arguments: &[&str]) -> BTreeSet<usize> {
    let (mut saved, mut owners, mut vms) = (json!({}), Vec::new(), String::new());
    for (index, life) in world.each() {
        let name = format!("m{index}");
        saved[&name] = json!({"index": index, "type": 1, "vm-uuid": world.uuid_in_files(index), "control-plane": life.is_control_plane});
        if life.then.has_owner && !life.input_lacks_owner {
            let metadata = json!({"name": name, "uid": format!("owner-{index}")});
            owners.push(
                json!({"metadata": metadata, "spec": {"nodegroup": "pool"}, "status": {"code": 1}}),
            );
        }
    }
    for (index, _) in world
        .now()
        .into_iter()
        .filter(|_| world.mishap != Mishap::ScriptReachesOtherProvider)
    {
        let id = uuid(index);
        vms += &format!(
            "m{index} | {id}) [ -e gone-{index} ] || printf 'Name: m{index}\\n Path: m{index}\\n UUID: {id}\\n Power state: poweredOn\\n' ;; "
        );
    }
    let mut documents = world.nodes("vsphere");
    documents.push(json!({"groups": {"pool": {"status": 1, "minSize": world.min, "maxSize": max, "nodes": saved}}}));
    documents.push(json!({"managed_nodes": owners}));
    let govc = format!(
        r#"govc() {{ case $1 in vm.info) for it; do case $it in {vms} esac; done ;; vm.destroy) destroy "${{2#m}}" ;; esac; }}"#
    );
    world.carry_out(&documents, arguments, &govc).lost
}

fn kops(world: &World, arguments: &[&str]) -> BTreeSet<usize> {
    let status = |machine: Machine| match machine.provider {
        AtProvider::Running => "ACTIVE",
        AtProvider::Creating => "BUILD",
        AtProvider::Broken => "ERROR",
    };
    let (mut servers, mut listing) = (Vec::new(), String::new());
    for (index, life) in world.each() {
        let metadata =
            json!({"k8s": "c", "KopsInstanceGroup": "ig", "KopsName": format!("ig-{index}-c")});
        servers.push(json!({"id": world.uuid_in_files(index), "name": format!("m{index}"), "status": status(life.then), "metadata": metadata}));
    }
    for (index, machine) in world.now() {
        let is_other = world.mishap == Mishap::ScriptReachesOtherProvider;
        let id = if is_other {
            uuid(index + 200)
        } else {
            world.uuid_in_files(index)
        };
        listing += &format!(
            "[ -e gone-{index} ] || echo \"{id} {} None {{'k8s': 'c', 'KopsInstanceGroup': 'ig'}}\"\n",
            status(machine)
        );
    }
    let mut documents = world.nodes("openstack");
    documents.extend([
        json!({"kind": "InstanceGroup", "metadata": {"name": "ig", "labels": {"kops.k8s.io/cluster": "c"}},
            "spec": {"role": "Node", "minSize": world.min, "maxSize": world.wanted()}}),
        json!({"servers": servers, "server_groups": [{"id": "g", "name": "c-ig", "policy": "anti-affinity"}]}),
    ]);
    let openstack = format!(
        r#"openstack() {{ case $* in *--marker*) ;; *list*) {listing} ;; *delete*) destroy "${{5##*0}}" ;; esac; }}"#
    );
    world.carry_out(&documents, arguments, &openstack).lost
}

fn magnum(world: &World, change: &str) -> BTreeSet<usize> {
    let status = |machine: Machine| match machine.provider {
        AtProvider::Running => "CREATE_COMPLETE",
        AtProvider::Creating => "CREATE_IN_PROGRESS",
        AtProvider::Broken => "CREATE_FAILED",
    };
    let outputs = |count: usize| {
        let refs_map = serde_json::Map::from_iter(
            (1..=count).map(|index| (index.to_string(), json!(world.uuid_in_files(index)))),
        );
        json!([{"output_key": "refs_map", "output_value": refs_map}])
    };
    let size = world.lives.len();
    let mut rows = Vec::new();
    for (index, life) in world.each() {
        rows.push(json!({"stack_name": "s-kube_minions-x", "resource_name": index.to_string(),
            "physical_resource_id": format!("stack-{index}"), "resource_status": status(life.then)}));
    }
    let mut documents = world.nodes("openstack");
    documents.extend([
        json!({"uuid": "g", "name": "workers", "cluster_id": "c", "stack_id": "s", "status": "UPDATE_COMPLETE",
            "node_count": size, "min_node_count": world.min}),
        json!({"id": "m", "parent": "s", "stack_name": "s-kube_minions-x", "outputs": outputs(size)}),
        json!(rows),
    ]);
    // Heat drops the minions that are named, and keeps the lowest of the rest.
    let (mut listing, mut resize) = (String::new(), String::from("for room; do :; done\n"));
    for (index, machine) in world.now() {
        listing += &format!(
            "[ -e gone-{index} ] || echo '{index} stack-{index} {}'\n",
            status(machine)
        );
        resize += &format!(
            "case $* in *{}* | *'remove {index} '*) destroy {index} ;; *) [ $((room -= 1)) -ge 0 ] || destroy {index} ;; esac\n",
            world.uuid_in_files(index)
        );
    }
    let shown = json!({"outputs": outputs(size + 1)});
    let is_own_project = world.mishap != Mishap::ScriptReachesOtherProvider;
    let openstack = format!(
        r#"openstack() {{ case $* in *'nodegroup show'*) {is_own_project} && echo {size} ;; *'resource list'*) {listing} ;;
            'stack show'*) echo '{shown:#}' ;; *resize*) {resize} ;; esac; }}"#
    );
    world.carry_out(&documents, &[change], &openstack).lost
}

/// Runs `property` on seeded worlds. `property` returns the machines that the script destroyed. At least 10 scripts
/// must destroy something, or the test would prove nothing.
fn for_any_world(property: impl Fn(&World, u8) -> BTreeSet<usize>) {
    let destructive = std::cell::Cell::new(0);
    let mut runner = TestRunner::new(Config {
        max_shrink_iters: 30,
        ..seeded(150)
    });
    let outcome = runner.run(&(world(), any::<u8>()), |(world, choice)| {
        let lost = property(&world, choice);
        destructive.set(destructive.get() + usize::from(!lost.is_empty()));
        let has_any_ready_node = world.each().any(|(_, life)| {
            life.has_node_in_input() && life.then.has_ready_node() && !life.is_control_plane
        });
        let must_stop = match world.mishap {
            Mishap::OlderDump | Mishap::MemberJoined => true,
            Mishap::OtherClustersFiles => has_any_ready_node,
            Mishap::MemberLeft => world.lives[0].has_node_in_input(),
            _ => false,
        };
        assert!(
            lost.is_empty() || !must_stop,
            "{:?} cost {lost:?}",
            world.mishap
        );
        Ok(())
    });
    outcome.unwrap();
    assert!(
        destructive.get() >= 10,
        "only {} scripts destroyed anything",
        destructive.get()
    );
}

#[test]
fn vsphere_loses_a_node_only_to_a_shrink_or_a_prune() {
    for_any_world(|world, choice| {
        assert_eq!(vsphere(world, world.wanted(), &[]), BTreeSet::new());
        let lost = match choice % 2 {
            0 => vsphere(world, 9, &[&format!("--size={}", world.min.max(2))]),
            _ => vsphere(world, world.wanted(), &["--prune"]),
        };
        let works = |machine: Machine| machine.kubelet == Kubelet::Ready;
        let keeps_idle_node = world.each().any(|(index, life)| {
            let may_go = !life.is_managed && !life.is_control_plane && !life.then.is_protected;
            let is_idle = life.then.kubelet == Kubelet::Dead && life.has_node_in_input();
            may_go && is_idle && !lost.contains(&index)
        });
        for (index, life) in world.each().filter(|(index, _)| lost.contains(index)) {
            assert!(
                !life.is_control_plane && world.mishap != Mishap::ScriptReachesOtherCluster,
                "m{index}"
            );
            if life.now.kubelet == Kubelet::NoNode {
                continue;
            }
            assert!(life.has_node_in_input(), "m{index} went for an absence");
            if life.is_managed {
                assert!(!life.now.has_owner, "m{index} has an owner");
                continue;
            }
            assert!(!life.now.is_protected, "m{index} is protected");
            assert!(
                !works(life.then) || !keeps_idle_node,
                "m{index} went, and a dead node stayed"
            );
            assert!(
                !works(life.now) || world.working_after(&lost, works) >= world.min,
                "m{index} was needed"
            );
        }
        lost
    });
}

#[test]
fn kops_loses_a_server_only_to_a_prune_that_keeps_the_minimum_working() {
    for_any_world(|world, _| {
        assert_eq!(kops(world, &[]), BTreeSet::new());
        let lost = kops(world, &["--prune"]);
        let knows_nodes = world.mishap != Mishap::InputLacksNodes;
        let works = |machine: Machine| {
            machine.provider == AtProvider::Running
                && (machine.kubelet == Kubelet::Ready || !knows_nodes)
        };
        for (index, life) in world.each().filter(|(index, _)| lost.contains(index)) {
            assert!(
                index > world.wanted() && world.mishap != Mishap::ScriptReachesOtherProvider,
                "m{index}"
            );
            assert!(
                !works(life.now) || world.working_after(&lost, works) >= world.min,
                "m{index} was needed"
            );
            assert!(
                !life.is_control_plane || life.now.kubelet == Kubelet::NoNode,
                "m{index} is a control plane"
            );
        }
        lost
    });
}

#[test]
fn magnum_loses_a_running_minion_only_by_name() {
    for_any_world(|world, choice| {
        let named = (choice % 3 == 0).then_some(1 + usize::from(choice / 4) % 2);
        let lost = match named {
            Some(index) => magnum(world, &format!("--delete={}", world.uuid_in_files(index))),
            None => magnum(world, &format!("--size={}", world.wanted())),
        };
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
        lost
    });
}
