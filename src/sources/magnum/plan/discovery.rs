//! cluster-autoscaler's `--node-group-auto-discovery magnum:role=R1,R2`.

use std::str::FromStr;

#[derive(Clone)]
pub struct Discovery {
    roles: Vec<String>,
}

impl Discovery {
    pub fn selects(&self, role: &str) -> bool {
        self.roles.iter().any(|selected| selected == role)
    }
}

impl FromStr for Discovery {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected magnum:role=R1[,R2...]";
        let roles = text.strip_prefix("magnum:role=").ok_or(EXPECTED)?;
        if roles.contains(':') || roles.split(',').any(str::is_empty) {
            return Err(EXPECTED);
        }
        Ok(Self {
            roles: roles.split(',').map(String::from).collect(),
        })
    }
}
