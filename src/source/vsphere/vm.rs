//! A VM as `govc vm.info -json` prints it. Its `extraConfig` holds the join token, and has no field here.

use serde::Deserialize;

use crate::decode::{DecodeError, Json};
use crate::source::meta::required;

#[derive(Debug)]
pub struct Vm {
    pub name: String,
    /// In lower case.
    pub uuid: String,
    pub is_stopped: bool,
    /// The primary one first.
    pub addresses: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    name: String,
    config: Config,
    runtime: Runtime,
    guest: Guest,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    uuid: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Runtime {
    power_state: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Guest {
    ip_address: String,
    net: Vec<Adapter>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Adapter {
    ip_address: Vec<String>,
}

impl Vm {
    pub fn decode(json: &Json) -> Result<Self, DecodeError> {
        let Wire {
            name,
            config,
            runtime,
            guest,
        } = json.parse()?;
        let mut addresses = vec![guest.ip_address];
        addresses.extend(guest.net.into_iter().flat_map(|adapter| adapter.ip_address));
        addresses.retain(|address| !address.is_empty());
        Ok(Self {
            name: required(name, "name")?,
            uuid: config.uuid.to_lowercase(),
            is_stopped: matches!(runtime.power_state.as_str(), "poweredOff" | "suspended"),
            addresses,
        })
    }
}
