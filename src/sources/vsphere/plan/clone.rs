//! The step that clones the template and sets the VM's size and networks.

use serde::Serialize;
use serde_json::json;

use crate::plan::shell::{call, flags, word};
use crate::plan::{Check, CheckKind, Script, Step};
use crate::sources::vsphere::files::{Dns, Interface};

/// For a field that is an empty string, govc uses its own default.
#[derive(Serialize)]
#[serde(tag = "action", rename = "clone-vm", rename_all = "camelCase")]
pub struct NewVm<'a> {
    pub vm: String,
    pub index: u32,
    pub cpus: u32,
    pub memory_mb: u32,
    pub disk_mb: u32,
    pub template: &'a str,
    pub datacenter: &'a str,
    pub datastore: &'a str,
    pub resource_pool: &'a str,
    pub folder: &'a str,
    pub interfaces: Vec<Interface>,
    pub domain: &'a str,
    pub dns: &'a Dns,
}

impl NewVm<'_> {
    pub fn static_addresses(&self) -> Vec<&str> {
        let interfaces = self
            .interfaces
            .iter()
            .filter(|interface| interface.is_static());
        interfaces
            .map(|interface| interface.address.as_str())
            .collect()
    }

    pub fn step(&self) -> Step {
        let description = format!(
            "Clone {}: index {}, {} CPUs, {} MB of memory, {} MB of disk",
            self.vm, self.index, self.cpus, self.memory_mb, self.disk_mb
        );
        let mut commands = vec![
            call("expect_free_name", [&self.vm, self.datacenter]),
            "defer_interrupts".into(),
            self.clone_command(),
            call("begin_vm", [&self.vm]),
            call("grow_disk", [&self.vm, &self.disk_mb.to_string()]),
        ];
        commands.extend(
            self.interfaces
                .iter()
                .map(|interface| self.adapter_command(interface)),
        );
        commands.extend(self.customize_command());

        let mut step = Step::action(description, json!(self), Script::Commands(commands));
        let addresses = self.static_addresses();
        if !addresses.is_empty() {
            let description = format!("no Node has the address {}", addresses.join(" or "));
            let check = Check::new(
                CheckKind::AddressFree,
                description,
                call("expect_free_addresses", &addresses),
            );
            step.checks
                .push(check.with(json!({"addresses": addresses})));
        }
        step
    }

    fn clone_command(&self) -> String {
        let template = match self.template {
            "" => r#""$VM_TEMPLATE""#.into(),
            name => word(name),
        };
        let options = flags(&[
            ("-c", &self.cpus.to_string()),
            ("-m", &self.memory_mb.to_string()),
            ("-ds", self.datastore),
            ("-pool", self.resource_pool),
            ("-folder", self.folder),
        ]);
        format!(
            "govc vm.clone -on=false -vm {template}{options} {}",
            word(&self.vm)
        )
    }

    fn adapter_command(&self, interface: &Interface) -> String {
        let is_generated = ["generate", "ignore"]
            .iter()
            .any(|word| interface.mac_address.eq_ignore_ascii_case(word));
        let mac = if is_generated {
            ""
        } else {
            &interface.mac_address
        };
        let mut arguments = vec![
            self.vm.as_str(),
            &interface.network,
            &interface.adapter,
            mac,
        ];
        if interface.is_static() {
            arguments.extend([&*interface.address, &interface.netmask, &interface.gateway]);
        } else {
            arguments.extend(["dhcp", "", ""]);
        }
        call("set_up_adapter", arguments)
    }

    fn customize_command(&self) -> Option<String> {
        let mut options = flags(&[
            ("-domain", self.domain),
            ("-dns-server", &self.dns.nameserver.join(",")),
        ]);
        for suffix in &self.dns.search {
            options += &flags(&[("-dns-suffix", suffix)]);
        }
        if options.is_empty() && self.static_addresses().is_empty() {
            return None;
        }
        Some(call("customize_vm", [&self.vm]) + &options)
    }
}
