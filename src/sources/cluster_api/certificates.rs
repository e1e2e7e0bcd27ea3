//! The certificates of a kubeadm control plane. They last for a year, and nothing renews them on a running machine.

use chrono::TimeDelta;

use super::owned::OwnedObjects;
use crate::model::{Finding, Rank, Rule, Severity, Waiting};
use crate::text::counted;
use crate::time::{self, Time};

const NOTICE: TimeDelta = TimeDelta::days(7);

pub static CERTIFICATES_EXPIRING: Rule = Rule {
    code: "CertificatesExpiring",
    rank: Rank::Failure,
    meaning: "The certificates of a control-plane Machine expire soon, as its `status.certificatesExpiryDate` shows.",
    severities: &[
        (Severity::Error, "They have expired."),
        (Severity::Warning, "They expire within the time limit."),
    ],
    remedy: "Renew the certificates on each machine with kubeadm, or roll out the control plane while it still works. \
        The KubeadmControlPlane's `certificatesExpiryDays` makes that rollout automatic.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[(NOTICE, "before the certificates expire")],
};

pub fn check(owned: &OwnedObjects, now: Time) -> Option<Finding> {
    let staying = owned
        .machines
        .iter()
        .filter(|machine| machine.deleting_since.is_none());
    of_expiries(
        staying
            .filter_map(|machine| Some((machine.certificates_expire?, machine.name.as_str())))
            .collect(),
        now,
    )
}

fn of_expiries(mut expiries: Vec<(Time, &str)>, now: Time) -> Option<Finding> {
    expiries.retain(|(expiry, _)| *expiry - now <= NOTICE);
    expiries.sort_unstable();
    let &(first, _) = expiries.first()?;
    let machines = counted(expiries.len(), "control-plane machine");
    let finding = if first <= now {
        CERTIFICATES_EXPIRING
            .error(format!(
                "Certificates have expired, or will within a week, on {machines}"
            ))
            .since(Some(first))
    } else {
        CERTIFICATES_EXPIRING.warning(format!(
            "The certificates of {machines} expire soon, the first in {}",
            time::age(now, first)
        ))
    };
    Some(
        finding.details(
            expiries
                .iter()
                .map(|(expiry, name)| format!("{name}: valid until {}", time::format(*expiry))),
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{NOW, summary};

    #[test]
    fn a_warning_comes_a_week_before_the_error() {
        for (days, expected) in [
            (8, ""),
            (7, "warning CertificatesExpiring"),
            (0, "error CertificatesExpiring"),
        ] {
            let expiries = vec![
                (NOW + TimeDelta::days(300), "new"),
                (NOW + TimeDelta::days(days), "old"),
            ];
            assert_eq!(summary(of_expiries(expiries, NOW)), expected, "{days}");
        }
    }
}
