//! The `openstack`, `kubectl` and `govc` commands for each step.

use serde_json::Value;

use crate::plan::{Action, Call, Guard, NewVm, Step, Work};
use crate::text::{printable, quoted};

const CAN_JOIN: &str = r#"[ -n "${JOIN_COMMAND:-}" ]"#;

/// `template` is our own text. Each `{}` in it becomes the next value, quoted.
fn line(template: &str, values: &[&str]) -> String {
    let mut values = values.iter().map(|value| quoted(value));
    template.split("{}").flat_map(|literal| [literal.to_owned(), values.next().unwrap_or_default()]).collect()
}

/// The flags whose values are not empty.
fn flags(flags: &[(&str, &str)]) -> String {
    flags
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(flag, value)| format!(" {flag} {}", quoted(value)))
        .collect()
}

pub fn of(step: &Step) -> String {
    let left_to_do = line("left_to_do {}", &[&printable(&step.description)]);
    let lines = match &step.work {
        Work::Call(call) => vec![of_call(call)],
        Work::Action(action) => of_action(action, &left_to_do),
    };
    let test = match step.only_if {
        None => return lines.join("\n"),
        // A script cannot create them, so this never holds in one.
        Some(Guard::ServersCreated) => return left_to_do,
        Some(Guard::VmExists) => r#"[ -n "$power" ]"#,
        Some(Guard::VmPoweredOn) => r#"[ "$power" = poweredOn ]"#,
        Some(Guard::Joined) => CAN_JOIN,
    };
    format!("if {test}; then\n    {}\nfi", lines.join("\n    "))
}

fn of_call(call: &Call) -> String {
    let patch = |resource: &str, options: &str, name: &str, patch: &Value| {
        line(&format!("kubectl patch {resource} {{}} {options} -p {{}}"), &[name, &patch.to_string()])
    };
    match call {
        Call::Resize { cluster, nodegroup, from, node_count, nodes_to_remove } => {
            let removals: Vec<_> =
                nodes_to_remove.iter().map(|node| ("--nodes-to-remove", node.as_str())).collect();
            let options = flags(&[("--nodegroup", nodegroup)]) + &flags(&removals);
            format!(
                "{}\nopenstack coe cluster resize{options} {}",
                line("expect_size {} {} {}", &[cluster, nodegroup, &from.to_string()]),
                line("{} {}", &[cluster, &node_count.to_string()])
            )
        }
        Call::CreateServerGroup { name, policy, version } => line(
            "openstack --os-compute-api-version {} server group create --policy {} {}",
            &[&version.to_string(), policy, name],
        ),
        Call::DeleteServer { id, version } => line("delete_server {} {}", &[&version.to_string(), id]),
        Call::PatchNode { name, patch: body } => patch("node", "--type=merge", name, body),
        Call::PatchNodeStatus { name, patch: body } => {
            patch("node", "--subresource=status --type=strategic", name, body)
        }
        Call::DeleteNode { name } => line("kubectl delete node {} --ignore-not-found", &[name]),
        Call::PatchManagedNodeStatus { name, patch: body } => {
            patch("managednodes.nodemanager.aldunelabs.com", "--subresource=status --type=merge", name, body)
        }
    }
}

fn of_action(action: &Action, left_to_do: &str) -> Vec<String> {
    match action {
        Action::CreateServer { .. } | Action::CancelPending { .. } => vec![left_to_do.into()],
        Action::CloneVm(vm) => clone(vm),
        Action::PowerOn { vm } => vec![line("govc vm.power -on {}", &[vm])],
        Action::WaitForAddress { vm } => vec![
            format!("if {CAN_JOIN}; then"),
            line("    address=$(govc vm.ip -wait 10m {})", &[vm]),
            r#"    : "${address:?the VM got no address}""#.into(),
            "fi".into(),
        ],
        Action::Join { vm } => vec![
            "# Set JOIN_COMMAND to a program of yours that takes the name and the address.".into(),
            format!("if {CAN_JOIN}; then"),
            line(r#"    "$JOIN_COMMAND" {} "$address""#, &[vm]),
            "else".into(),
            format!("    {left_to_do}"),
            "fi".into(),
        ],
        Action::WaitForReady { node } => vec![
            line("kubectl wait --for=create --timeout=10m node {}", &[node]),
            line("kubectl wait --for=condition=Ready --timeout=10m node {}", &[node]),
        ],
        Action::RecordVmUuid { node, annotation } => vec![
            line(r#"find_vm {} '' "$GOVC_DATACENTER""#, &[node]),
            line(r#"kubectl annotate node {} --overwrite {}="$uuid""#, &[node, annotation]),
        ],
        Action::Taint { node, taints } => {
            taints.iter().map(|taint| line("kubectl taint node {} --overwrite {}", &[node, taint])).collect()
        }
        Action::FindVm { vm, uuid, datacenter } => {
            vec![line(
                "find_vm {} {} {}",
                &[vm, &uuid.as_deref().unwrap_or_default().to_lowercase(), datacenter],
            )]
        }
        Action::Drain { node } => {
            vec![line("kubectl drain {} --ignore-daemonsets --delete-emptydir-data --timeout=10m", &[node])]
        }
        Action::PowerOff { vm } => vec![line("govc vm.power -off {}", &[vm])],
        Action::DestroyVm { vm } => vec![line("govc vm.destroy {}", &[vm])],
    }
}

fn clone(new: &NewVm) -> Vec<String> {
    let vm = quoted(&new.vm);
    let template = match new.template.as_str() {
        "" => r#""${VM_TEMPLATE:?set it to the template to clone}""#.into(),
        name => quoted(name),
    };
    let (cpus, memory) = (new.cpus.to_string(), new.memory_mb.to_string());
    let options = flags(&[
        ("-c", &cpus),
        ("-m", &memory),
        ("-ds", &new.datastore),
        ("-pool", &new.resource_pool),
        ("-folder", &new.folder),
    ]);
    let mut lines = vec![
        line("begin_vm {} {}", &[&new.vm, &new.datacenter]),
        format!("govc vm.clone -on=false -vm {template}{options} {vm}"),
        line("grow_disk {} {}", &[&new.vm, &new.disk_mb.to_string()]),
    ];
    for (position, interface) in new.interfaces.iter().enumerate() {
        let mac = if matches!(&*interface.mac_address, "generate" | "ignore") {
            ""
        } else {
            &interface.mac_address
        };
        let network = flags(&[("-net", &interface.network), ("-net.address", mac)]);
        if interface.exists == Some(false) {
            lines.push(format!(
                "govc vm.network.add -vm {vm}{network}{}",
                flags(&[("-net.adapter", &interface.adapter)])
            ));
        } else if !mac.is_empty() {
            lines.push(format!("govc vm.network.change -vm {vm}{network} 'ethernet-{position}'"));
        }
    }
    if new.interfaces.iter().any(|interface| interface.is_static()) {
        // govc pairs these flags with the adapters by position, so none may be left out.
        let settings = new.interfaces.iter().map(|it| match it.is_static() {
            true => line(" -ip {} -netmask {} -gateway {}", &[&it.address, &it.netmask, &it.gateway]),
            false => " -ip 'dhcp' -netmask '' -gateway ''".into(),
        });
        lines.push(format!("govc vm.customize -vm {vm} -name {vm}{}", settings.collect::<String>()));
    }
    lines
}
