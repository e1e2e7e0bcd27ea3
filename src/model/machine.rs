//! What a Node runs on: a Machine object, a Magnum minion, a Nova server or a VM.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use super::command::Command;
use crate::failure::Failure;
use crate::time::Time;

#[derive(Default)]
pub struct Machine<'a> {
    /// The id by which cluster-autoscaler and `plan --delete` know the machine. It is usually the provider ID.
    pub id: Cow<'a, str>,
    /// The name that the machine's failures carry.
    pub name: Cow<'a, str>,
    pub server_id: Option<&'a str>,
    pub index: Option<u32>,
    pub state: MachineState,
    /// When the machine's creation or deletion began.
    pub since: Option<Time>,
    pub error: Option<Box<Failure>>,
    pub zone: Option<&'a str>,
    /// Fields that only this source's machines have. `explain -o json` prints them beside the common fields.
    pub details: Vec<(&'static str, Value)>,
    /// What the machine, or an object that belongs to it, reports about why it is waiting.
    pub reasons: Vec<&'a Reason>,
    /// The kind and name of each object whose Events are about this machine.
    pub objects: Vec<(&'a str, &'a str)>,
    /// Namespace of `objects`, used to match their Events. None matches any namespace.
    pub namespace: Option<&'a str>,
    pub deletion_stage: Option<DeletionStage>,
    /// Whether the cloud has created the machine's VM. None is unknown.
    pub has_vm: Option<bool>,
    /// The address at which the VM serves its bootstrap log.
    pub bootstrap_log: Option<&'a str>,
    /// What to check if the machine has a VM but no Node, where that differs from reading its bootstrap log.
    pub join_remedy: Option<&'static str>,
    /// What the machine's controller does after `error`.
    pub retry: Option<Retry>,
    /// A command that shows what the provider reports about the machine.
    pub command: Option<Command>,
}

impl<'a> Machine<'a> {
    /// Describes a machine object that has its provider ID, which may still be empty, as its id.
    pub fn named(
        name: &'a str,
        provider_id: &'a str,
        deletion_stage: Option<DeletionStage>,
    ) -> Self {
        Self {
            id: if provider_id.is_empty() {
                name
            } else {
                provider_id
            }
            .into(),
            name: name.into(),
            deletion_stage,
            details: Vec::from_iter(deletion_stage.map(|stage| ("deletionStage", json!(stage)))),
            ..Self::default()
        }
    }
}

/// A controller's explanation of a condition that is not True.
#[derive(Debug)]
pub struct Reason {
    pub text: String,
    /// False if the controller is only waiting for something, as it does in every normal start.
    pub is_failure: bool,
    pub since: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retry {
    /// The controller tries again, or replaces the machine.
    Automatic,
    /// The machine stays as it is until somebody removes it.
    Never,
    /// The machine stays as it is, but its controller creates another once somebody has deleted it.
    AfterDeletion,
    /// The controller keeps the machine for a set time, so that somebody can examine it, and then replaces it.
    AfterPreservation,
}

/// What a machine's deletion is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum DeletionStage {
    Hook,
    /// The controller asks the cloud whether the VM exists.
    Lookup,
    Drain,
    Volumes,
    Provider,
    /// The VM is gone, and the controller removes the Node and the machine's own object.
    Cleanup,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, strum::Display)]
pub enum MachineState {
    #[default]
    Creating,
    Running,
    Stopped,
    Deleting,
}
