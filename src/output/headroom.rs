//! A group's headroom as sentences, for the terminal and for Markdown.

use crate::scheduling::{Headroom, Loss};

/// Returns a sentence about the largest node and one about each zone, each after whether the group could lose it.
pub fn losses(headroom: &Headroom) -> Vec<(bool, String)> {
    if headroom.nodes == 1 {
        return vec![(
            headroom.largest_node.fits,
            "The group has no other node in service to take this node's pods.".into(),
        )];
    }
    let node = &headroom.largest_node;
    let mut sentences = vec![sentence(&format!("its largest node, {}", node.name), node)];
    sentences.extend(
        headroom
            .zones
            .iter()
            .map(|zone| sentence(&format!("the zone {}", zone.name), zone)),
    );
    if !headroom.not_evaluated.is_empty() {
        let constraints =
            Vec::from_iter(headroom.not_evaluated.iter().map(String::as_str)).join(", ");
        sentences.push((false, format!("Some pods may fit less well than that, because of what was not evaluated: {constraints}.")));
    }
    sentences
}

fn sentence(lost: &str, loss: &Loss) -> (bool, String) {
    let outcome = match loss.pods {
        0 => "no pod would have to move".into(),
        1 if loss.fits => "the rest could take the pod that runs there".into(),
        1 => "the rest would have no place for the pod that runs there".into(),
        pods if loss.fits => format!("the rest could take all {pods} pods"),
        pods => format!(
            "the rest would have no place for {} of {pods} pods",
            loss.pods_without_room
        ),
    };
    (loss.fits, format!("If the group lost {lost}, {outcome}."))
}
