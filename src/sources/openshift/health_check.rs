//! The MachineHealthChecks that have stopped replacing machines.

use serde::Deserialize;

use super::machine::ApiMachine;
use super::names::{NAMESPACE, describe, machine_resource};
use crate::apis::kubernetes::meta::{
    CONDITION_KEYS, Condition, Document, Meta, NAME, TYPE, condition,
};
use crate::apis::kubernetes::selector::Selector;
use crate::decode::Json;
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, Finding, Kind, LabelRequirement, Object, Reason, Snapshot};
use crate::rules;

pub static HEALTH_CHECK: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Part("spec", &[Values(&["selector"])]),
        Part("status", &[Part("conditions", &[Values(CONDITION_KEYS)])]),
    ],
    ..Kind::evidence(
        "openshift_health_checks",
        "MachineHealthChecks",
        machine_resource(&["v1beta1"], "MachineHealthCheck", "machinehealthchecks"),
        decode,
    )
};

#[derive(Debug)]
struct HealthCheck {
    name: String,
    selector: Vec<LabelRequirement>,
    refusal: Option<Reason>,
}

type Wire<'a> = Document<Meta<'a>, Spec, Status<'a>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    selector: Selector,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
}

fn decode(json: &Json) -> Decoded {
    let Wire {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    if !metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    let refusal =
        condition(&status.conditions, "RemediationAllowed").filter(|allowed| allowed.is_false());
    let check = HealthCheck {
        name: metadata.take_name()?,
        selector: spec.selector.into_requirements(),
        refusal: refusal.map(Condition::quote).transpose()?,
    };
    Ok(Some(Object::new(check.name.clone(), check)))
}

pub fn check(snapshot: &Snapshot, machines: &[&ApiMachine]) -> Option<Finding> {
    snapshot.all::<HealthCheck>().find_map(|check| {
        let reason = check.refusal.as_ref()?;
        let is_watched = |machine: &&ApiMachine| {
            check
                .selector
                .iter()
                .all(|own| own.is_met_by(machine.labels.get(&own.key)))
        };
        let finding = || {
            rules::health_check_stopped(&check.name, reason)
                .command(describe("machinehealthcheck", &check.name))
        };
        machines.iter().any(is_watched).then(finding)
    })
}
