//! Shortens long names that have much in common, such as the contexts of EKS and GKE, so that they stay distinct.

use textwrap::core::display_width;

use super::page::shorten_middle;

const SEPARATORS: [char; 4] = [':', '/', '_', '@'];

/// Returns `name` in at most `width` columns. `all` are the names that it must differ from, and may include `name`.
pub fn distinguishing_part(name: &str, all: &[&str], width: usize) -> String {
    let short = shortened(name, all, width);
    let is_ambiguous = all
        .iter()
        .any(|other| *other != name && shortened(other, all, width) == short);
    if !is_ambiguous {
        return short;
    }
    // Start shortly before the place where the name leaves the one that is most like it.
    let shared_with = |other: &&str| {
        name.chars()
            .zip(other.chars())
            .take_while(|(one, two)| one == two)
            .count()
    };
    let shared = all
        .iter()
        .filter(|other| **other != name)
        .map(shared_with)
        .max()
        .unwrap_or(0);
    let rest: String = name
        .chars()
        .skip(shared.saturating_sub(width / 4))
        .collect();
    shorten_middle(&format!("…{rest}"), width)
}

/// Leaves out the parts that every name of the same form has, but never the last part, which is the cluster's own name.
fn shortened(name: &str, all: &[&str], width: usize) -> String {
    if display_width(name) <= width {
        return name.into();
    }
    let parts = Vec::from_iter(name.split(SEPARATORS));
    let alike = all
        .iter()
        .map(|other| Vec::from_iter(other.split(SEPARATORS)));
    let alike = Vec::from_iter(alike.filter(|other| other.len() == parts.len()));
    let (mut short, mut last_kept) = (String::new(), None);
    for (position, part) in parts.iter().enumerate() {
        if position + 1 < parts.len() && alike.iter().all(|other| other[position] == *part) {
            continue;
        }
        match name.matches(SEPARATORS).nth(position.saturating_sub(1)) {
            _ if position == 0 => {}
            Some(separator) if last_kept == Some(position - 1) => short += separator,
            _ => short.push('…'),
        }
        short += part;
        last_kept = Some(position);
    }
    shorten_middle(&short, width)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_part_that_differs_is_kept() {
        let eks = |region: &str, account: &str, name: &str| {
            format!("arn:aws:eks:{region}:{account}:cluster/{name}")
        };
        let long = |middle: &str| format!("company-production-{middle}-kubernetes-cluster");
        for (names, expected) in [
            (
                [
                    eks("eu-west-1", "111122223333", "prod"),
                    eks("eu-west-1", "111122223333", "dev"),
                ],
                ["…prod", "…dev"],
            ),
            (
                [
                    eks("eu-west-1", "111122223333", "prod"),
                    eks("us-east-2", "111122223333", "prod"),
                ],
                ["…eu-west-1…prod", "…us-east-2…prod"],
            ),
            (
                [eks("eu-west-1", "111122223333", "prod"), "kind-dev".into()],
                ["…prod", "kind-dev"],
            ),
            (
                [
                    "gke_shop-prod_europe-west1_main".into(),
                    "gke_shop-test_europe-west1_main".into(),
                ],
                ["…shop-prod…main", "…shop-test…main"],
            ),
            (
                [long("a"), long("b")],
                ["…ction-a-ku…etes-cluster", "…ction-b-ku…etes-cluster"],
            ),
        ] {
            let all = names.each_ref().map(String::as_str);
            assert_eq!(
                all.map(|name| distinguishing_part(name, &all, 24)),
                expected
            );
        }
    }
}
