//! Builds the binding context that an operator would pass to the hook, by running today's jq filters.
//! The operators use gojq. These tests use jaq, so that they need only Rust; tests/e2e runs gojq.

use jaq_core::data::JustLut;
use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Vars, unwrap_valr};
use jaq_json::Val;
use serde_json::{Value, json};

use crate::support::*;

fn jq(program: &str, input: &Value) -> Value {
    let definitions = jaq_core::defs()
        .chain(jaq_std::defs())
        .chain(jaq_json::defs());
    let functions = jaq_core::funs()
        .chain(jaq_std::funs())
        .chain(jaq_json::funs());
    let arena = Arena::default();
    let file = File {
        code: program,
        path: (),
    };
    let modules = Loader::new(definitions).load(&arena, file).unwrap();
    let filter = Compiler::default()
        .with_funs(functions)
        .compile(modules)
        .unwrap();

    let input = jaq_json::read::parse_single(input.to_string().as_bytes()).unwrap();
    let context = Ctx::<JustLut<Val>>::new(&filter.lut, Vars::new([]));
    let output = unwrap_valr(filter.id.run((context, input)).next().unwrap()).unwrap();
    serde_json::from_str(&output.to_string()).unwrap()
}

/// Returns the context that shell-operator recorded for the bundled cluster, with whole objects.
pub fn whole_context() -> Value {
    let mut context: Value =
        serde_json::from_str(&testdata("cluster/shell-operator.whole.json")).unwrap();
    // The bundled cluster has none of our Events.
    context[0]["snapshots"]["events"] = json!([]);
    context
}

/// Returns the same context as it would be with the bindings that `--config` prints.
pub fn filtered_context() -> Value {
    let config = feed(&mut command(&["--config"]), b"").json();
    let mut context = whole_context();
    let recorded = context[0]["snapshots"].take();
    for binding in entries(&config["kubernetes"]) {
        let name = binding["name"].as_str().unwrap();
        let filter = binding["jqFilter"].as_str().unwrap();
        context[0]["snapshots"][name] = jq(
            &format!("map({{filterResult: (.object | {filter})}})"),
            &recorded[name],
        );
    }
    context
}
