//! What a Machine's conditions say: whether it has failed, what it waits for, and how far its deletion has got.

use super::wire::{MachineSpec, Wire};
use crate::apis::kubernetes::meta::Condition;
use crate::decode::DecodeError;
use crate::failure::{Class, Failure, Operation, quotable};
use crate::model::{DeletionStage, Reason, Retry};

/// The conditions that can be False on a Machine that has nothing wrong with it.
const NEGATIVE_CONDITIONS: [&str; 5] = [
    "Deleting",
    "Paused",
    "Updating",
    "UpToDate",
    "OwnerRemediated",
];

pub struct Progress<'a> {
    machine: &'a Wire<'a, MachineSpec>,
    conditions: Vec<&'a Condition<'a>>,
}

impl<'a> Progress<'a> {
    /// Reads the v1beta2 conditions, or the v1beta1 ones if the Machine has no others. v1beta2 conditions have no
    /// severity, so a v1beta1 condition with the severity Error is added if its v1beta2 counterpart is False.
    pub fn of(machine: &'a Wire<'a, MachineSpec>) -> Self {
        let mut conditions: Vec<&Condition> = machine.new_conditions().iter().collect();
        let has_new = !conditions.is_empty();
        for old in machine.old_conditions() {
            let is_confirmed = old.severity == "Error"
                && machine
                    .new_condition(&old.r#type)
                    .is_some_and(Condition::is_false);
            if !has_new || is_confirmed {
                conditions.push(old);
            }
        }
        Self {
            machine,
            conditions,
        }
    }

    /// Reads the conditions of a Machine from a hook, whose filter keeps only `status.conditions` and the deprecated
    /// conditions.
    pub fn of_filtered(machine: &'a Wire<'a, MachineSpec>) -> Self {
        let deprecated = machine
            .status
            .deprecated
            .v1beta1
            .iter()
            .flat_map(|old| &old.conditions);
        Self {
            machine,
            conditions: machine.status.conditions.iter().chain(deprecated).collect(),
        }
    }

    fn conditions(&self) -> impl Iterator<Item = &'a Condition<'a>> + Clone {
        self.conditions.iter().copied()
    }

    pub fn failure(&self, name: &str) -> Result<Option<Failure>, DecodeError> {
        let mut not_ready = self
            .conditions()
            .filter(|condition| condition.r#type == "InfrastructureReady" && condition.is_false());
        // A failed health check is only a symptom, so any other failed condition is preferred.
        let failed = self
            .conditions()
            .filter(|condition| self.is_failed_by(condition));
        let failed = failed.min_by_key(|condition| condition.r#type == "HealthCheckSucceeded");
        let status = &self.machine.status;
        let deprecated = status
            .deprecated
            .v1beta1
            .as_ref()
            .map_or("", |old| &old.failure_message);
        let message = [&*status.failure_message, deprecated]
            .into_iter()
            .find(|message| !message.is_empty());
        let stated_class = if message.is_none() {
            failed.and_then(class_of_health_check)
        } else {
            None
        };
        let mut message = message.or(failed.map(Condition::explanation));
        if message.is_none() && self.machine.status.phase == "Failed" {
            let said = self
                .conditions()
                .filter(|condition| condition.is_false())
                .map(Condition::explanation)
                .find(|text| !text.is_empty());
            message = said.or(Some("the Machine's phase is Failed"));
        }
        let Some(description) = message else {
            return Ok(None);
        };

        let changed = failed
            .or(not_ready.next())
            .map_or(Ok(None), Condition::changed)?;
        let deleting_since = self.machine.metadata.deletion_timestamp.time();
        let time = changed
            .max(deleting_since)
            .or(self.machine.metadata.creation_timestamp.time());
        let operation = if deleting_since.is_some() {
            Operation::Delete
        } else {
            Operation::Create
        };
        Ok(Some(Failure {
            provider_id: self.machine.spec.provider_id.clone(),
            owner: self.machine.metadata.owner_name("MachineSet"),
            stated_class,
            ..Failure::new(name, operation, description, time)
        }))
    }

    /// Returns what happens after the Machine's failure. In v1beta1, a `failureMessage` or the phase Failed is final. In
    /// v1beta2 they no longer stop Cluster API, but whether the provider tries again is up to the provider.
    pub fn retry(&self) -> Option<Retry> {
        let status = &self.machine.status;
        if !status.failure_message.is_empty() || status.phase == "Failed" {
            return Some(Retry::Never);
        }
        let deprecated = status.deprecated.v1beta1.as_ref();
        let is_provisioning = status.node_ref.name.is_empty()
            && deprecated.is_none_or(|old| old.failure_message.is_empty())
            && !self
                .conditions()
                .any(|condition| condition.severity == "Error");
        is_provisioning.then_some(Retry::Automatic)
    }

    fn is_failed_by(&self, condition: &Condition) -> bool {
        let is_deleting = self.machine.metadata.deletion_timestamp.time().is_some();
        let has_reason = |reasons: &[&str]| {
            condition.is_false() && !is_deleting && reasons.contains(&&*condition.reason)
        };
        match &*condition.r#type {
            // The infrastructure and bootstrap conditions are False while any new Machine starts, so False alone is not
            // a failure.
            "InfrastructureReady" | "BootstrapConfigReady" | "BootstrapReady" => {
                let is_wait = self.conditions().any(|twin| {
                    twin.message == condition.message
                        && twin.severity == "Info"
                        && !twin.is_failure()
                });
                condition.is_failure() && !is_wait
                    || has_reason(&["InstanceDeleted", "InstanceNotFound", "ObjectDeleted"])
            }
            "HealthCheckSucceeded" => has_reason(&[
                "NodeStartupTimeout",
                "UnhealthyNode",
                "UnhealthyMachine",
                "NodeDeleted",
                "NodeNotFound",
            ]),
            _ => false,
        }
    }

    /// Returns the failure of the Machine's drain, if it has failed. A drain that is only in progress has the severity
    /// Info.
    pub fn failed_drain(&self, name: &str) -> Option<Failure> {
        let drain = self
            .conditions()
            .find(|condition| condition.r#type == "DrainingSucceeded" && condition.is_failure())?;
        Some(Failure::new(
            name,
            Operation::Delete,
            drain.explanation(),
            self.machine.metadata.deletion_timestamp.time(),
        ))
    }

    pub fn reasons(&self) -> Result<Vec<Reason>, DecodeError> {
        let mut reasons: Vec<Reason> = Vec::new();
        let is_summary =
            |condition: &&Condition| condition.r#type == "Ready" || condition.r#type == "Available";
        let has_detail = self
            .conditions()
            .any(|condition| !is_summary(&condition) && !condition.message.is_empty());
        for condition in self
            .conditions()
            .filter(|condition| !has_detail || !is_summary(condition))
        {
            if condition.r#type == "Deleting"
                && condition.is_true()
                && !condition.explanation().is_empty()
            {
                reasons.insert(
                    0,
                    Reason {
                        text: quotable(condition.explanation()),
                        is_failure: false,
                        since: condition.changed()?,
                    },
                );
            } else if !NEGATIVE_CONDITIONS.contains(&&*condition.r#type) {
                // Only `failure` decides whether the Machine has failed.
                reasons.extend(condition.as_reason()?.map(|reason| Reason {
                    is_failure: false,
                    ..reason
                }));
            }
        }
        Ok(reasons)
    }

    pub fn deletion_stage(&self) -> Option<DeletionStage> {
        self.conditions().find_map(|condition| {
            let stage = if condition.r#type == "Deleting" {
                &condition.reason
            } else {
                &condition.r#type
            };
            let is_current = if condition.r#type == "Deleting" {
                condition.is_true()
            } else {
                condition.is_false()
            };
            match &**stage {
                _ if !is_current => None,
                "WaitingForPreDrainHook"
                | "WaitingForPreTerminateHook"
                | "PreDrainDeleteHookSucceeded"
                | "PreTerminateDeleteHookSucceeded" => Some(DeletionStage::Hook),
                "DrainingNode" | "DrainingSucceeded" => Some(DeletionStage::Drain),
                "WaitingForVolumeDetach" | "VolumeDetachSucceeded" => Some(DeletionStage::Volumes),
                "WaitingForInfrastructureDeletion" => Some(DeletionStage::Provider),
                "InfrastructureReady" if condition.reason.starts_with("Delet") => {
                    Some(DeletionStage::Provider)
                }
                _ => None,
            }
        })
    }
}

/// Classifies a failed health check by its reason, because its message is often empty or mentions only the timeout.
fn class_of_health_check(condition: &Condition) -> Option<Class> {
    if condition.r#type != "HealthCheckSucceeded" {
        return None;
    }
    Some(if condition.reason == "NodeStartupTimeout" {
        Class::JoinTimeout
    } else {
        Class::Unhealthy
    })
}
