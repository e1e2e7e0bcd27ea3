//! The remedies for failures that differ from the usual ones. A change of a MachineSet never touches its Machines, so it
//! replaces no working machine, and it does not repair a failing one either.

use crate::failure::Class;

pub fn for_machine_set(class: Class) -> Option<&'static str> {
    match class {
        Class::Capacity => Some(
            "Wait for capacity, or choose another instance type in the MachineSet and delete the Machines that have no Node. Its working machines stay as they are.",
        ),
        Class::Image | Class::Config => Some(
            "Restore what the error names. Or correct the MachineSet, and delete the Machines that have no Node. Its working machines stay as they are.",
        ),
        _ => None,
    }
}

pub fn for_control_plane(class: Class) -> Option<&'static str> {
    (class == Class::Gone).then_some(
        "Check in the cloud's audit log that the VM was deleted. Then follow OpenShift's procedure for replacing an unhealthy etcd member.",
    )
}
