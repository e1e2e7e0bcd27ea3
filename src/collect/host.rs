//! This machine's programs, files and variables, as the collectors of the sources see them.

use std::io::{self, Read};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::apis::collection::{ClientError, Host};
use crate::apis::openstack::cloud_config::Login;
use crate::console;
use crate::process::{self, Stderr};

pub const CLOUD_CONFIG_VARIABLE: &str = "NODEGROUP_STATUS_CLOUD_CONFIG";

pub struct ThisMachine;

impl Host for ThisMachine {
    fn run(&self, program: &str, arguments: &[&str]) -> Result<Vec<u8>, ClientError> {
        process::run(Command::new(program).args(arguments), Stderr::LastLine)
    }

    fn read_file(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn variable(&self, name: &str) -> Option<String> {
        env::var(name).ok().filter(|value| !value.is_empty())
    }

    fn show_progress(&self, message: &str) {
        console::progress(message);
    }
}

/// This machine, with credentials for `openstack` if the user gave a cloud-config file. They are passed in the
/// environment, because any user can read a process's arguments.
pub struct LoggedIn(Option<Login>);

impl LoggedIn {
    pub fn new(cloud_config: Option<&Path>) -> Result<Self> {
        let read = |path| read_login(path).with_context(|| path.display().to_string());
        Ok(Self(cloud_config.map(read).transpose()?))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        if let (Some(login), "openstack") = (&self.0, program) {
            for (name, _) in env::vars_os() {
                if Login::conflicts_with(&name.to_string_lossy()) {
                    command.env_remove(name);
                }
            }
            command.envs(&login.variables);
        }
        command
    }
}

fn read_login(path: &Path) -> Result<Login> {
    let mut text = String::new();
    DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(fs::File::open(path)?)
        .read_to_string(&mut text)?;
    Login::from_cloud_config(&text)
}

impl Host for LoggedIn {
    fn run(&self, program: &str, arguments: &[&str]) -> Result<Vec<u8>, ClientError> {
        process::run(self.command(program).args(arguments), Stderr::LastLine)
    }

    fn read_file(&self, path: &Path) -> io::Result<Vec<u8>> {
        ThisMachine.read_file(path)
    }

    fn variable(&self, name: &str) -> Option<String> {
        ThisMachine.variable(name)
    }

    fn show_progress(&self, message: &str) {
        ThisMachine.show_progress(message);
    }
}
