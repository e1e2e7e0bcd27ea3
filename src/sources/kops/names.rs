//! Builds and parses kOps's names. They are all defined here, so that creating and deleting always use the same ones.

use super::nova::Server;
use super::specs::{InstanceGroup, Role};

pub const NAME: &str = "kops";
pub const GROUP_LABEL: &str = "kops.k8s.io/instancegroup";
pub const NEEDS_UPDATE_ANNOTATION: &str = "kops.k8s.io/needs-update";

pub struct Names {
    pub server_group: String,
    before_index: String,
    after_index: String,
}

impl Names {
    pub fn new(group: &InstanceGroup, cluster: &str) -> Self {
        let own = if group.server_group_name.is_empty() {
            &group.name
        } else {
            &group.server_group_name
        };
        Self {
            server_group: format!("{cluster}-{own}"),
            before_index: format!("{}-", clean(&group.name)),
            after_index: format!("-{}", clean(cluster)),
        }
    }

    pub fn logical(&self, index: u32) -> String {
        format!("{}{index}{}", self.before_index, self.after_index)
    }

    fn parse(&self, name: &str) -> Option<u32> {
        let digits = name
            .strip_prefix(&self.before_index)?
            .strip_suffix(&self.after_index)?;
        if digits.starts_with(['0', '+']) {
            None
        } else {
            digits.parse().ok()
        }
    }

    /// Returns the indices in a server's Nova name and in its `KopsName`.
    pub fn indices(&self, server: &Server) -> [Option<u32>; 2] {
        [
            self.parse(&server.name),
            server
                .metadata
                .as_ref()
                .and_then(|metadata| self.parse(&metadata.logical_name)),
        ]
    }

    /// Returns None if neither name has an index, or if the two indices differ.
    pub fn index(&self, server: &Server) -> Option<u32> {
        match self.indices(server) {
            [Some(one), Some(other)] if one != other => None,
            [one, other] => one.or(other),
        }
    }
}

pub fn zone(group: &InstanceGroup, index: u32) -> Option<&str> {
    let places = if group.zones.is_empty() {
        &group.subnets
    } else {
        &group.zones
    };
    let place = places.get((index.checked_sub(1)? as usize).checked_rem(places.len())?)?;
    if group.zones.is_empty() && group.role() == Role::Bastion {
        return Some(place.strip_prefix("utility-").unwrap_or(place));
    }
    Some(place)
}

/// Returns the `<group>` in a server name of the form `<group>-<index>-<cluster>`.
pub fn group_part<'a>(name: &'a str, cluster: &str) -> Option<&'a str> {
    let (group, _index) = name
        .strip_suffix(&clean(cluster))?
        .strip_suffix('-')?
        .rsplit_once('-')?;
    Some(group)
}

pub fn clean(name: &str) -> String {
    name.to_lowercase().replace(['.', '_'], "-")
}
