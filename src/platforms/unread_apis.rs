//! The APIs that manage machines and that no source reads. `explain` names those that it meets, because a group that one
//! of them manages is seen only through its Nodes, and may have a fault that only the API's own objects show.

use crate::input::UnreadApi;

const fn api(
    group: &'static str,
    kinds: &'static [&'static str],
    objects: &'static str,
) -> UnreadApi {
    UnreadApi {
        group,
        kinds,
        objects,
        is_shared: false,
    }
}

pub static UNREAD_APIS: &[UnreadApi] = &[
    UnreadApi {
        is_shared: true,
        ..api(
            "karpenter.sh",
            &["Provisioner", "Machine"],
            "the Provisioners and Machines of Karpenter before 0.32",
        )
    },
    api(
        "hypershift.openshift.io",
        &["NodePool"],
        "HyperShift's NodePools",
    ),
    api(
        "cluster.k8s.io",
        &["MachineDeployment", "MachineSet", "Machine"],
        "Kubermatic's MachineDeployments and Machines",
    ),
];
