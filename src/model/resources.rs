//! Amounts of CPU, memory and other resources. CPU is counted in millicores, and the others in bytes or in pieces.

use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    pub cpu: i64,
    pub memory: i64,
    pub pods: i64,
    /// The other resources, such as `nvidia.com/gpu`, sorted by name.
    others: Vec<(Arc<str>, i64)>,
}

impl Resources {
    pub const CPU: &str = "cpu";
    pub const MEMORY: &str = "memory";
    pub const PODS: &str = "pods";
    pub const MILLICORES_PER_CORE: i64 = 1000;
    pub const BYTES_PER_MEBIBYTE: i64 = 1 << 20;
    /// No real object names this many resources. The limit keeps sums cheap whatever the input has.
    const MAX_OTHERS: usize = 256;

    /// Returns the amount that stands for the quantity `1` in a manifest.
    pub fn unit(name: &str) -> f64 {
        if name == Self::CPU {
            Self::MILLICORES_PER_CORE as f64
        } else {
            1.0
        }
    }

    pub fn get(&self, name: &str) -> i64 {
        match name {
            Self::CPU => self.cpu,
            Self::MEMORY => self.memory,
            Self::PODS => self.pods,
            _ => self
                .position(name)
                .map_or(0, |position| self.others[position].1),
        }
    }

    pub fn set(&mut self, name: Arc<str>, amount: i64) {
        match &*name {
            Self::CPU => self.cpu = amount,
            Self::MEMORY => self.memory = amount,
            Self::PODS => self.pods = amount,
            _ => match self.position(&name) {
                Ok(position) => self.others[position].1 = amount,
                Err(_) if amount == 0 || self.others.len() >= Self::MAX_OTHERS => {}
                Err(position) => self.others.insert(position, (name, amount)),
            },
        }
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.others.binary_search_by(|(own, _)| (**own).cmp(name))
    }

    /// Returns each resource of which there is some.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        let common = [
            (Self::CPU, self.cpu),
            (Self::MEMORY, self.memory),
            (Self::PODS, self.pods),
        ];
        let others = self.others.iter().map(|(name, amount)| (&**name, *amount));
        common
            .into_iter()
            .chain(others)
            .filter(|&(_, amount)| amount > 0)
    }

    pub fn add(&mut self, other: &Self) {
        self.combine(other, i64::saturating_add);
    }

    pub fn subtract(&mut self, other: &Self) {
        self.combine(other, i64::saturating_sub);
    }

    /// Raises each amount to at least the amount in `other`.
    pub fn raise_to(&mut self, other: &Self) {
        self.combine(other, i64::max);
    }

    fn combine(&mut self, other: &Self, operation: fn(i64, i64) -> i64) {
        self.cpu = operation(self.cpu, other.cpu);
        self.memory = operation(self.memory, other.memory);
        self.pods = operation(self.pods, other.pods);
        for (name, amount) in &other.others {
            self.set(Arc::clone(name), operation(self.get(name), *amount));
        }
    }

    pub fn fits_in(&self, free: &Self) -> bool {
        self.first_lacking_in(free).is_none()
    }

    /// Returns the first resource of which these requests ask for more than is `free`.
    pub fn first_lacking_in(&self, free: &Self) -> Option<&str> {
        let lacking = self.iter().find(|&(name, amount)| amount > free.get(name));
        lacking.map(|(name, _)| name)
    }

    /// Writes one amount as a manifest would, such as `500m` or `1.5Gi`.
    pub fn quantity(name: &str, amount: i64) -> String {
        const MIB: f64 = Resources::BYTES_PER_MEBIBYTE as f64;
        let is_in_bytes = ["memory", "storage", "hugepages"]
            .iter()
            .any(|word| name.contains(word));
        let (value, unit) = match amount as f64 {
            millicores @ 1.0..1000.0 if name == Self::CPU => (millicores, "m"),
            millicores if name == Self::CPU => (millicores / 1000.0, ""),
            bytes if is_in_bytes && bytes >= MIB * 1024.0 => (bytes / MIB / 1024.0, "Gi"),
            bytes if is_in_bytes && bytes >= MIB => (bytes / MIB, "Mi"),
            pieces => (pieces, ""),
        };
        format!("{}{unit}", (value * 100.0).round() / 100.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_written_as_in_a_manifest() {
        for (name, amount, expected) in [
            ("cpu", 0, "0"),
            ("cpu", 250, "250m"),
            ("cpu", 3500, "3.5"),
            ("memory", 128 << 20, "128Mi"),
            ("ephemeral-storage", 3 << 29, "1.5Gi"),
            ("nvidia.com/gpu", 2, "2"),
        ] {
            assert_eq!(Resources::quantity(name, amount), expected);
        }
    }

    #[test]
    fn a_pod_that_requests_nothing_of_a_resource_fits_on_a_node_that_has_overcommitted_it() {
        let free = Resources {
            cpu: -100,
            memory: 10,
            ..Resources::default()
        };
        let mut requests = Resources {
            memory: 10,
            ..Resources::default()
        };
        assert_eq!(requests.first_lacking_in(&free), None);
        requests.set("example.com/gpu".into(), 1);
        assert_eq!(requests.first_lacking_in(&free), Some("example.com/gpu"));
    }
}
