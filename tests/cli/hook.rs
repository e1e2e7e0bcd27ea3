//! Hook mode, as far as it can be shown without an operator.

use std::fs;

use serde_json::{Value, json};

use crate::filters::{filtered_context, whole_context};
use crate::support::*;

/// The run, and what it left in the patch file and in the metrics file.
fn as_hook(context: &Value, env: &[(&str, &str)]) -> (Run, [String; 2]) {
    let folder = tempfile::tempdir().unwrap();
    let paths = [
        "BINDING_CONTEXT_PATH",
        "KUBERNETES_PATCH_PATH",
        "METRICS_PATH",
    ]
    .map(|name| (name, folder.path().join(name)));
    fs::write(&paths[0].1, context.to_string()).unwrap();
    let run = feed(
        command(&["--now", NOW])
            .envs(paths.clone())
            .envs(env.iter().copied()),
        b"",
    );
    (
        run,
        [1, 2].map(|at| fs::read_to_string(&paths[at].1).unwrap_or_default()),
    )
}

fn config(arguments: &[&str], env: &[(&str, &str)]) -> Run {
    feed(
        command(&["--config"])
            .args(arguments)
            .envs(env.iter().copied()),
        b"",
    )
}

#[test]
fn it_writes_what_the_command_line_prints() {
    let (hook, [operations, metrics]) = as_hook(&filtered_context(), &[]);
    assert_eq!((hook.code, hook.stdout.as_str()), (0, ""));
    assert_eq!(
        operations,
        run(&["-o", "ops"], filtered_context().to_string()).stdout
    );
    let mut metrics: Vec<Value> = metrics
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let last_run = metrics.pop().unwrap();
    assert_eq!(
        last_run["name"],
        "d8_node_group_status_last_run_timestamp_seconds"
    );
    assert_eq!(
        json!(metrics),
        run(&[], filtered_context().to_string()).json()["metrics"]
    );
}

#[test]
fn the_filters_keep_all_that_the_hook_and_explain_need() {
    let (filtered, whole) = (filtered_context(), whole_context());
    assert!(filtered.to_string().len() < whole.to_string().len());

    let (hook, [operations, metrics]) = as_hook(&filtered, &[]);
    assert_eq!((hook.code, hook.stderr.as_str()), (0, ""));
    assert!(operations.contains("MergePatch") && metrics.contains("RolloutBlocked"));
    assert_eq!([operations, metrics], as_hook(&whole, &[]).1);

    let explain = |context: &Value| run(&["explain", "-o", "json"], context.to_string()).json();
    assert_eq!(explain(&filtered)["groups"], explain(&whole)["groups"]);
}

#[test]
fn a_skipped_group_still_exits_0() {
    let mut context = filtered_context();
    context[0]["snapshots"]["zones_count"][0]["filterResult"]["data"] = json!({});
    let (hook, [operations, _]) = as_hook(&context, &[]);
    assert_eq!(hook.code, 0);
    assert!(
        hook.stderr.contains("skipped worker")
            && operations.contains("\"edge\"")
            && !operations.contains("\"worker\"")
    );
}

#[test]
fn a_missing_binding_fails_the_run_unless_it_is_turned_off() {
    let mut context = filtered_context();
    context[0]["snapshots"]
        .as_object_mut()
        .unwrap()
        .retain(|binding, _| !binding.starts_with("capi_"));
    let (hook, files) = as_hook(&context, &[]);
    hook.assert_refused("no snapshot `capi_mds`");
    assert_eq!(files, ["", ""]);
    let (hook, [operations, _]) = as_hook(&context, &[("NODEGROUP_STATUS_CAPI", "off")]);
    assert!(
        hook.stderr.contains("skipped gpu") && operations.contains("\"worker\""),
        "{hook:?}"
    );
}

#[test]
fn if_one_file_cannot_be_written_neither_is() {
    let (hook, files) = as_hook(
        &filtered_context(),
        &[("METRICS_PATH", "/nonexistent/metrics")],
    );
    hook.assert_refused("/nonexistent/metrics");
    assert_eq!(files, ["", ""]);
}

#[test]
fn the_config_follows_the_environment() {
    let versions = |run: Run| {
        Vec::from_iter(
            entries(&run.json()["kubernetes"])
                .iter()
                .map(|it| it["apiVersion"].clone()),
        )
    };
    let chosen = versions(config(
        &[],
        &[
            ("NODEGROUP_STATUS_MCM", "off"),
            ("NODEGROUP_STATUS_CAPI", "v1beta2"),
        ],
    ));
    let capi = "cluster.x-k8s.io/v1beta2";
    assert_eq!(
        chosen,
        [
            "deckhouse.io/v1",
            "v1",
            capi,
            capi,
            "v1",
            "v1",
            "events.k8s.io/v1"
        ]
    );
    config(&[], &[("NODEGROUP_STATUS_MCM", "nope")]).assert_refused("expected on or off");

    assert_eq!(
        config(&[], &[]).json()["schedule"][0]["crontab"],
        "* * * * *"
    );
    assert_eq!(
        [&[][..], &["--operator", "addon"]].map(|it| config(it, &[]).json()["afterHelm"].clone()),
        [json!(null), json!(10)]
    );
    assert_eq!(
        config(&["--hook", "magnum"], &[]).json()["kubernetes"],
        json!(null)
    );
    let magnum = config(
        &["--hook", "magnum"],
        &[
            ("NODEGROUP_STATUS_SOURCES", "magnum"),
            ("SHELL_OPERATOR_NAMESPACE", "ops"),
        ],
    );
    assert_eq!(
        magnum.json()["kubernetes"][2]["namespace"]["nameSelector"]["matchNames"],
        json!(["ops"])
    );
}

/// A context that has one cloud group, and neither Nodes nor machines.
fn context_of(group: Value) -> Value {
    let mut whole = json!({"metadata": {"name": "g"}, "spec": {"nodeType": "CloudEphemeral", "cloudInstances": {"zones": ["a"]}}});
    json_patch::merge(&mut whole, &group);
    let mut context = filtered_context();
    for objects in context[0]["snapshots"]
        .as_object_mut()
        .unwrap()
        .values_mut()
    {
        *objects = json!([]);
    }
    context[0]["snapshots"]["ngs"] = json!([{"filterResult": whole}]);
    context
}

#[test]
fn a_group_is_skipped_if_it_needs_a_machine_api_that_is_off() {
    let of_static =
        |count| json!({"spec": {"nodeType": "Static", "staticInstances": {"count": count}}});
    for (group, mcm, capi, is_written) in [
        (json!({}), "off", "off", false),
        (json!({}), "on", "off", true),
        (json!({"status": {"instances": 5}}), "on", "off", false),
        (
            json!({"status": {"desired": 5, "min": 1}}),
            "off",
            "on",
            false,
        ),
        (json!({"status": {"engine": "MCM"}}), "off", "on", false),
        (
            json!({"status": {"engine": "MCM", "instances": 5}}),
            "on",
            "off",
            true,
        ),
        (json!({"status": {"engine": "CAPI"}}), "on", "off", false),
        (of_static(1), "on", "off", false),
        (of_static(0), "off", "off", true),
    ] {
        let switches = [
            ("NODEGROUP_STATUS_MCM", mcm),
            ("NODEGROUP_STATUS_CAPI", capi),
        ];
        let (hook, [operations, _]) = as_hook(&context_of(group.clone()), &switches);
        assert_eq!(
            (!operations.is_empty(), hook.stderr.contains(" off")),
            (is_written, !is_written),
            "{group} {hook:?}"
        );
    }
}

#[test]
fn it_yields_to_a_stock_writer_for_5_minutes() {
    for (time, is_written) in [
        ("2026-12-25T09:01:00Z", false),
        ("2026-12-25T09:00:00Z", true),
        ("2100-01-01T00:00:00Z", true),
    ] {
        let entry = json!({"manager": "node-controller", "time": time, "fieldsV1": {"f:status": {"f:nodes": {}}}});
        let (_, [operations, metrics]) = as_hook(
            &context_of(json!({"metadata": {"managedFields": [entry]}})),
            &[],
        );
        assert_eq!(
            (!operations.is_empty(), metrics.contains("other_writer")),
            (is_written, !is_written),
            "{time}"
        );
    }
}
