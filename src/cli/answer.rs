//! The options that `explain` and `can-drain` share, and how they print an answer.

use std::io::{self, IsTerminal};

use anyhow::Result;
use serde::Serialize;

use crate::console;
use crate::output::jsonpath::JsonPathQuery;
use crate::output::pretty;

#[derive(clap::Args)]
pub struct AnswerArgs {
    /// The output format: text, markdown, json or jsonpath=EXPR
    #[arg(short, long, value_name = "FORMAT", default_value = "text", value_parser = parse_format)]
    output: Format,
    /// When to use colours
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
    /// Read the live cluster; this is the default if no FILE is given and stdin is a terminal
    #[arg(long, help_heading = "The live cluster")]
    pub live: bool,
}

#[derive(Clone)]
enum Format {
    Text,
    Markdown,
    Json,
    JsonPath(JsonPathQuery),
}

fn parse_format(text: &str) -> Result<Format, String> {
    match text {
        "text" => Ok(Format::Text),
        "markdown" => Ok(Format::Markdown),
        "json" => Ok(Format::Json),
        _ => JsonPathQuery::parse_option(text, "text, markdown, json").map(Format::JsonPath),
    }
}

impl AnswerArgs {
    pub fn print(
        &self,
        document: &impl Serialize,
        text: impl Fn(usize) -> String,
        markdown: impl Fn() -> String,
    ) -> Result<()> {
        match &self.output {
            Format::Text => console::print_styled(&text(console::width()), self.color),
            Format::Markdown => console::print(&markdown()),
            Format::Json => console::print(&pretty(document)?),
            Format::JsonPath(query) => {
                console::print(&query.run(document, io::stdout().is_terminal())?)
            }
        }
    }
}
