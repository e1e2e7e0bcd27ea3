//! The one way to remove a machine, for every source: drain its Node if that is Ready, wait until its volumes are
//! detached, delete it, and confirm that it is gone. `procedure.sh` holds the shell functions.

use serde_json::json;

use super::cluster::{self, Witnesses};
use super::shell::call;
use super::{Check, CheckKind, Guard, Plan, Planned, Removal, Request, Script, Step, plain_name};
use crate::model::Node;

pub const HELPERS: &str = include_str!("procedure.sh");

/// What only its source knows about a machine that goes.
pub struct Departure<'a> {
    pub removal: Removal,
    /// Its id among the group's members.
    pub member_id: String,
    /// None for a machine that cannot have a Node. Its `checks` must then confirm that it has none.
    pub host: Option<Host<'a>>,
    /// These must hold before the drain, and again before the deletion.
    pub checks: Vec<Check>,
    /// What its source does before the drain.
    pub preparation: Vec<Step>,
    /// A shell command that succeeds once the machine is gone.
    pub is_gone: String,
}

/// How a script finds the Node of a machine.
pub struct Host<'a> {
    /// The snapshot's Node. The machine may have got one since.
    pub node: Option<&'a Node>,
    /// The Node's name, or the UUID of its server.
    pub id: &'a str,
    /// A shell command that fails if the provider has stopped the machine. Its Node stays Ready for a while then.
    pub is_running: Option<String>,
}

/// What a script checks before it touches any machine of one group.
pub struct Procedure<'a> {
    pub witnesses: &'a Witnesses<'a>,
    pub same_group: Vec<Check>,
}

impl<'a> Procedure<'a> {
    /// Adds the steps that remove these machines, if any. `deletion` is the provider's part, for all of them at once.
    pub fn remove(
        &self,
        plan: &mut Plan,
        mut departures: Vec<Departure<'a>>,
        deletion: Vec<Step>,
    ) -> Planned<()> {
        for departure in &mut departures {
            let mut steps = std::mem::take(&mut departure.preparation);
            if let Some(host) = &departure.host {
                steps.extend(evacuation(host, &departure.removal.name));
            }
            append(plan, self.checks(&[departure]), steps);
        }

        // A drain takes minutes, so everything is checked again.
        let mut checks = self.checks(&Vec::from_iter(&departures));
        for departure in &departures {
            if let Some(host) = &departure.host {
                checks.push(is_drained(host, &departure.removal.name));
            }
        }
        append(plan, checks, deletion);

        for departure in departures {
            plan.steps.push(confirmation(&departure));
            match departure.host {
                Some(Host {
                    node: Some(node), ..
                }) => plan.steps.push(delete_node(node)?),
                Some(host) => plan
                    .steps
                    .push(delete_any_node(&host, &departure.removal.name)),
                None => {}
            }
            plan.removes.push(departure.removal);
        }
        Ok(())
    }

    fn checks(&self, departures: &[&Departure<'a>]) -> Vec<Check> {
        let mut checks = Vec::new();
        if let Some(host) = departures
            .iter()
            .find_map(|departure| departure.host.as_ref())
        {
            checks.push(self.witnesses.check(host.node));
        }
        checks.extend(self.same_group.iter().cloned());
        for Departure {
            removal,
            host,
            checks: own,
            ..
        } in departures
        {
            if let Some(host) = host {
                checks.extend(host.node.map(cluster::same_node));
                checks.push(if removal.is_control_plane {
                    cluster::control_plane_majority(&removal.name, host.id)
                } else {
                    cluster::not_control_plane(&removal.name, host.id)
                });
            }
            checks.extend(own.iter().cloned());
        }
        checks
    }
}

fn append(plan: &mut Plan, checks: Vec<Check>, mut steps: Vec<Step>) {
    if let Some(first) = steps.first_mut() {
        first.checks.splice(..0, checks);
    }
    plan.steps.extend(steps);
}

impl Host<'_> {
    /// No pod of a dead node ever stops, and none of its volumes is released, so a script waits for neither.
    pub fn while_alive(&self) -> Guard {
        Guard {
            name: "node-ready",
            test: [
                Some(call("node_is_ready", [self.id])),
                self.is_running.clone(),
            ]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" && "),
        }
    }
}

fn evacuation(host: &Host, machine: &str) -> [Step; 2] {
    let node = host.node.map(|node| node.name.as_str());
    let subject = node.map_or(format!("the Node of {machine}"), String::from);
    let step = |description: String, action: &str, function: &str| {
        let mut parameters = json!({"action": action, "node": node});
        if node.is_none() {
            parameters["server"] = json!(host.id);
        }
        Step::action(
            description,
            parameters,
            Script::one(call(function, [host.id])),
        )
        .only_if(host.while_alive())
    };
    [
        step(format!("Drain {subject}"), "drain", "drain"),
        step(
            format!("Wait until the volumes of {subject} are detached"),
            "wait-for-volumes",
            "await_volumes",
        ),
    ]
}

fn is_drained(host: &Host, machine: &str) -> Check {
    let mut command = call("expect_drained", [host.id]);
    if let Some(is_running) = &host.is_running {
        command = format!("if {is_running}; then {command}; fi");
    }
    let description =
        format!("the Node of {machine} is drained and has no volumes, or is not Ready");
    Check::new(CheckKind::Drained, description, command).about(machine)
}

fn confirmation(departure: &Departure) -> Step {
    let Removal { name, id, .. } = &departure.removal;
    let command = call("confirm_gone", [name, &departure.member_id]);
    Step::action(
        format!("Wait until {name} is gone"),
        json!({"action": "confirm-gone", "machine": name, "id": id}),
        Script::one(format!("{command} {}", departure.is_gone)),
    )
}

/// This comes last, so that a run which stops halfway leaves a member that the next plan can see.
fn delete_node(node: &Node) -> Planned<Step> {
    let name = plain_name(&node.name)?;
    let request = Request {
        service: "kubernetes",
        method: "DELETE",
        path: format!("/api/v1/nodes/{name}"),
        headers: json!({}),
        body: json!((!node.uid.is_empty()).then(|| json!({"preconditions": {"uid": node.uid}}))),
    };
    let command = call("delete_node", [name, &node.uid]);
    Ok(Step::request(
        format!("Delete Node {name}"),
        request,
        command,
    ))
}

fn delete_any_node(host: &Host, machine: &str) -> Step {
    Step::action(
        format!("Delete the Node of {machine}, if it has one"),
        json!({"action": "delete-node", "server": host.id}),
        Script::one(call("delete_nodes_of", [host.id])),
    )
}
