//! Each testdata/*/expected.txt is a transcript. Its commands are run again, and must give it back.

use std::fs;
use std::path::Path;

use snapbox::assert::DEFAULT_ACTION_ENV;
use snapbox::{Assert, Data};

use crate::support::{NOW, command, feed, in_repository};

const PROMPT: &str = "$ nodegroup-status ";

fn replay(folder: &Path, transcript: &str) -> String {
    let mut replayed = format!("{}\n", transcript.lines().next().unwrap());
    let commands: Vec<_> = transcript.lines().filter_map(|line| line.strip_prefix(PROMPT)).collect();
    assert!(!commands.is_empty(), "{} has no command", folder.display());
    for line in commands {
        let mut command = command(&[]);
        command.current_dir(folder).args(shlex::split(line).unwrap());
        if !line.contains("--now") {
            command.args(["--now", NOW]);
        }
        let run = feed(&mut command, b"");
        replayed += &format!("\n{PROMPT}{line}\n{}", without_shell_functions(&run.stdout));
        replayed.extend(run.stderr.lines().map(|line| format!("[stderr] {line}\n")));
        replayed.extend((run.code != 0).then(|| format!("[exit {}]\n", run.code)));
    }
    replayed
}

/// Every script starts with the same functions, which the end-to-end tests run.
fn without_shell_functions(output: &str) -> String {
    match (output.find("# --- Functions"), output.find("# --- Before")) {
        (Some(start), Some(end)) => format!("{}[functions]\n\n{}", &output[..start], &output[end..]),
        _ => output.into(),
    }
}

fn check(prefix: &str) {
    let mut folders: Vec<_> =
        fs::read_dir(in_repository("testdata")).unwrap().map(|it| it.unwrap().path()).collect();
    folders.retain(|folder| folder.file_name().unwrap().to_str().unwrap().starts_with(prefix));
    assert!(!folders.is_empty());
    for folder in folders {
        let path = folder.join("expected.txt");
        let replayed = replay(&folder, &fs::read_to_string(&path).unwrap());
        // The inputs use this word for every credential.
        assert!(!replayed.contains("canary"), "{replayed}");
        Assert::new().action_env(DEFAULT_ACTION_ENV).eq(replayed, Data::read_from(&path, None).raw());
    }
}

macro_rules! areas {
    ($($area:ident),*) => {$(
        #[test]
        fn $area() {
            check(concat!(stringify!($area), "-"));
        }
    )*};
}

areas!(status, difference, input, format, explain, magnum, kops, vsphere);
