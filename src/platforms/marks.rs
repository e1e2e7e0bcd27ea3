//! The marks that controllers without a source leave on a Node while they drain, restart or remove it.

use crate::model::MarkMeaning::{OwnsCordon, PoweredOff, Reclaim};
use crate::model::NodeMark;
use crate::model::Sign::{Annotation, Label, Taint, TaintPrefix, TrueCondition};

const AWS_HANDLER: &str = "aws-node-termination-handler";

#[rustfmt::skip]
pub static MARKS: &[NodeMark] = &[


    NodeMark::new(Annotation("weave.works/kured-reboot-in-progress", |_| true), OwnsCordon, "kured"),
    NodeMark::new(TaintPrefix("weave.works/kured"), OwnsCordon, "kured"),
    NodeMark::new(Annotation("flatcar-linux-update.v1.flatcar-linux.net/agent-made-unschedulable", |value| value == "true"), OwnsCordon, "Flatcar's update operator"),
    NodeMark::new(Label("kubernetes.azure.com/upgrade-status", |status| status == "Quarantined"), OwnsCordon, "an AKS upgrade that could not drain it"),
    NodeMark::new(TaintPrefix("medik8s.io/"), OwnsCordon, "medik8s"),


    NodeMark::new(TaintPrefix("aws-node-termination-handler/"), OwnsCordon, AWS_HANDLER),
    NodeMark::new(Taint("aws-node-termination-handler/spot-itn"), Reclaim, AWS_HANDLER),
    NodeMark::new(Taint("aws-node-termination-handler/rebalance-recommendation"), Reclaim, AWS_HANDLER),
    NodeMark::new(Taint("aws-node-termination-handler/asg-lifecycle-termination"), Reclaim, AWS_HANDLER),
    NodeMark::new(Taint("cloud.google.com/impending-node-termination"), Reclaim, "GKE"),

    NodeMark::new(Taint("node.cloudprovider.kubernetes.io/shutdown"), PoweredOff, "the cloud controller"),
    NodeMark::new(TrueCondition("Suspended"), PoweredOff, "the cloud"),
];
