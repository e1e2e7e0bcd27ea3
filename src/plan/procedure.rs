//! Every source removes a machine in the same way: drain its Node if the Node is Ready, wait until the volumes are
//! detached, delete the machine, and confirm that it is gone. The shell functions are in `procedure.sh`.

use serde_json::json;

use super::cluster::{self, Witnesses};
use super::shell::call;
use super::{Check, CheckKind, Guard, Plan, Planned, Removal, Request, Script, Step, plain_name};
use crate::model::Node;

pub const HELPERS: &str = include_str!("procedure.sh");

/// The source-specific details of a machine that is to be removed.
pub struct Departure<'a> {
    pub removal: Removal,
    /// The id that the machine has in the script's list of members.
    pub member_id: String,
    /// The host is None for a machine that cannot have a Node. `checks` must then confirm that it has none.
    pub host: Option<Host<'a>>,
    /// The checks that must pass before the drain, and again before the deletion.
    pub checks: Vec<Check>,
    /// The source's own steps before the drain.
    pub preparation: Vec<Step>,
    /// A shell command that succeeds once the machine is gone.
    pub is_gone: String,
}

/// How a script finds the Node of a machine.
pub struct Host<'a> {
    /// The machine's Node in the snapshot. Even if this is None, a Node may have registered since.
    pub node: Option<&'a Node>,
    /// The Node's name, or the UUID of its server.
    pub id: &'a str,
    /// A shell command that fails if the provider has stopped the machine. The Node's status is not enough, because the
    /// Node of a stopped machine stays Ready for a while.
    pub is_running: Option<String>,
}

/// What a script checks before it touches any machine of one group.
pub struct Procedure<'a> {
    pub witnesses: &'a Witnesses<'a>,
    pub same_group: Vec<Check>,
}

impl<'a> Procedure<'a> {
    /// Adds the steps that remove `departures`, which may be empty. `deletion` is the provider's steps, which delete
    /// all of these machines at once.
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
    /// Returns the guard that skips a step if the node is dead. A dead node never stops its pods or releases its
    /// volumes, so a script must not wait for either.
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

/// The Node is deleted last, so that a script that stops halfway leaves a member that the next plan can see.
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
