//! How `JOIN_COMMAND` gets into a new VM: the config's user and key, which cloud-init installs.

use serde_json::json;

use super::Draft;
use super::clone::NewVm;
use crate::plan::shell::call;
use crate::plan::{Check, CheckKind, Script, Step};

impl Draft<'_, '_> {
    /// A VM that cannot join would run for nothing, and its name would block the next script.
    pub(super) fn can_join(&self) -> Vec<Check> {
        let (user, key) = self
            .config
            .map_or(("", ""), |config| (config.login.user(), config.login.key()));
        let check = Check::new(
            CheckKind::CanJoin,
            "JOIN_COMMAND is set, and the login key can be read",
            call("expect_can_join", [user, key]),
        );
        let mut checks = vec![check.with(json!({"user": user, "key": key}))];
        if self
            .placement()
            .is_none_or(|placement| placement.template_name.is_empty())
        {
            checks.push(Check::new(
                CheckKind::CanJoin,
                "VM_TEMPLATE is set",
                "expect_template".into(),
            ));
        }
        checks
    }
}

pub fn add_login_key(vm: &NewVm) -> Step {
    let mut metadata = json!({"instance-id": vm.vm, "local-hostname": vm.vm});
    // cloud-init would otherwise put DHCP in place of the addresses that the guest customization sets.
    if !vm.static_addresses().is_empty() {
        metadata["network"] = json!({"config": "disabled"});
    }
    Step::action(
        format!("Give {} the login user and key", vm.vm),
        json!({"action": "add-login-key", "vm": vm.vm, "metadata": metadata}),
        Script::one(call("add_login_key", [&vm.vm, &metadata.to_string()])),
    )
}
