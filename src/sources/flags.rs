//! A source's own command-line options. The parsed options are the source's collector or planner.

use clap::{ArgMatches, Command};

pub struct Flags<Part: ?Sized> {
    pub add_to: fn(Command) -> Command,
    pub parse: fn(&ArgMatches) -> Result<Box<Part>, clap::Error>,
}
