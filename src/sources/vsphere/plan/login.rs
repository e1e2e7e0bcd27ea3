//! `JOIN_COMMAND` logs in to a new VM with the user and the key from the autoscaler's config. cloud-init installs them.

use serde_json::json;

use super::Draft;
use super::clone::NewVm;
use crate::plan::shell::call;
use crate::plan::{Check, CheckKind, Script, Step};

impl Draft<'_, '_> {
    /// Returns the checks that a new VM will be able to join. A VM that cannot join would run unused, and its name
    /// would block the next script.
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
    // Otherwise cloud-init would replace the static addresses from the guest customization with DHCP.
    if !vm.static_addresses().is_empty() {
        metadata["network"] = json!({"config": "disabled"});
    }
    Step::action(
        format!("Give {} the login user and key", vm.vm),
        json!({"action": "add-login-key", "vm": vm.vm, "metadata": metadata}),
        Script::one(call("add_login_key", [&vm.vm, &metadata.to_string()])),
    )
}
