//! The command-line options of every source, as one value that a command can flatten into its own arguments.

use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::sources::{Collector, Flags, Planner, SOURCES, Source};

/// The collectors or the planners of all sources, each set up with its own options.
pub struct SourceOptions<Part: ?Sized>(pub Vec<(&'static dyn Source, Box<Part>)>);

pub trait OptionalPart {
    fn flags_of(source: &dyn Source) -> Option<Flags<Self>>;
}

impl OptionalPart for dyn Collector {
    fn flags_of(source: &dyn Source) -> Option<Flags<Self>> {
        source.collector()
    }
}

impl OptionalPart for dyn Planner {
    fn flags_of(source: &dyn Source) -> Option<Flags<Self>> {
        source.planner()
    }
}

impl<Part: OptionalPart + ?Sized> FromArgMatches for SourceOptions<Part> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut parts = Vec::new();
        for &source in SOURCES {
            if let Some(flags) = Part::flags_of(source) {
                parts.push((source, (flags.parse)(matches)?));
            }
        }
        Ok(Self(parts))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl<Part: OptionalPart + ?Sized> Args for SourceOptions<Part> {
    fn augment_args(mut command: Command) -> Command {
        for &source in SOURCES {
            if let Some(flags) = Part::flags_of(source) {
                command = (flags.add_to)(command);
            }
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
