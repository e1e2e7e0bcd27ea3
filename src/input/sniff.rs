//! Detects a file's format from its first bytes, and recognizes common files that are not snapshots at all.

use crate::decode::Dialect;

/// A byte-order mark can also appear between two documents, if their files were joined with `cat`.
const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

pub const STRAY_LINE: &str = "this line is not part of the document; remove it";
const TABLE: &str = "this looks like a table printed by kubectl or openstack; \
    run that command again with `-o json` (openstack: `-f json`), or use `nodegroup-status collect`";
const DESCRIPTION: &str =
    "this looks like the output of `kubectl describe`; use `kubectl get -o json`";
const CLIENT_ERROR: &str = "this is an error message from kubectl or openstack, not a snapshot; \
    make that command work and save its `-o json` output, or use `nodegroup-status collect`";
const MANGLED: &str = "this is a gzip archive that Windows PowerShell's `>` has damaged beyond repair; \
    make it again from cmd.exe or PowerShell 7.4";
const UNMARKED_UTF16: &str = "this looks like UTF-16 without a byte-order mark; save it as UTF-8";
const COLOURED: &str =
    "this has colour codes in it; save it again without them (jq: `-M`, yq: `-M`)";
const BINARY: &str =
    "this is not JSON, YAML, gzip, tar or zip; if it is compressed another way, unpack it first";

pub fn is_gzip(start: &[u8]) -> bool {
    start.starts_with(b"\x1f\x8b")
}

pub fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04")
}

/// `kubectl cluster-info dump` puts each container's log between a START line and an END line.
pub fn starts_logs(line: &[u8]) -> bool {
    line.starts_with(b"==== START logs for ")
}

pub fn ends_logs(line: &[u8]) -> bool {
    memchr::memmem::find(line, b"==== END logs for ").is_some()
}

/// Whether the line is a shell prompt that was copied with the output, with or without its command.
fn is_prompt(line: &[u8]) -> bool {
    const CLIENTS: [&str; 9] = [
        "kubectl",
        "k",
        "d8",
        "oc",
        "openstack",
        "kops",
        "cat",
        "sudo",
        "nodegroup-status",
    ];
    if !line.iter().take(200).any(|byte| b"$#%>\xe2".contains(byte)) || line.starts_with(b" ") {
        return false;
    }
    let line = String::from_utf8_lossy(&line[..line.len().min(200)]);
    let mut words = line.split_whitespace();
    for word in words.by_ref() {
        // This word belongs to YAML or JSON, so the line is not a prompt.
        if word.ends_with(':') || word.starts_with('-') || word.contains(['"', '{']) {
            return false;
        }
        if word.ends_with(['$', '#', '%', '>', '❯']) {
            return words
                .next()
                .is_none_or(|command| CLIENTS.contains(&command));
        }
    }
    false
}

pub fn is_tar(start: &[u8]) -> bool {
    start
        .get(257..263)
        .is_some_and(|magic| magic == b"ustar\0" || magic == b"ustar ")
        && start[..257].contains(&0)
}

/// Whether the line is a warning that kubectl wrote to stderr, and that `2>&1` mixed into its output.
fn is_warning(line: &[u8]) -> bool {
    let is_klog = matches!(line, [b'I' | b'W' | b'E', a, b, c, d, b' ', ..]
        if [a, b, c, d].iter().all(|digit| digit.is_ascii_digit()));
    is_klog
        || [
            "Warning: ",
            "warning: ",
            "WARNING: ",
            "\x1b[33;1mWarning:",
            "Flag --",
            "Defaulted container ",
        ]
        .iter()
        .any(|prefix| line.starts_with(prefix.as_bytes()))
}

/// Whether the line is a warning, a prompt or a Markdown code fence, and so is not part of any document.
pub fn is_noise(line: &[u8]) -> bool {
    is_warning(line) || is_prompt(line) || line.starts_with(b"```")
}

/// Returns why a file that starts with this line is not a snapshot, if we recognize the line.
pub fn complaint(line: &[u8]) -> Option<&'static str> {
    const ERRORS: [&str; 9] = [
        "Error from server",
        "error: ",
        "Error: ",
        "ERROR: ",
        "The connection to the server",
        "Unable to connect",
        "No resources found",
        "Missing value auth-url",
        "The request you have made requires",
    ];
    let starts_with_any = |prefixes: &[&str]| {
        prefixes
            .iter()
            .any(|prefix| line.starts_with(prefix.as_bytes()))
    };
    if memchr::memmem::find(line, b"\x1b[").is_some() {
        Some(COLOURED)
    } else if line.starts_with(b"\x1f") {
        Some(MANGLED)
    } else if line.iter().any(|byte| matches!(byte, 0..=8 | 0x0e..=0x1a)) {
        Some(BINARY)
    } else if starts_with_any(&ERRORS) {
        Some(CLIENT_ERROR)
    } else if starts_with_any(&["NAME ", "NAMESPACE ", "LAST SEEN ", "+--"]) {
        Some(TABLE)
    } else if starts_with_any(&["Name:  "]) {
        Some(DESCRIPTION)
    } else {
        None
    }
}

/// Returns how many bytes to skip of a line that is between two JSON documents.
pub fn filler_length(line: &[u8]) -> Result<usize, &'static str> {
    if line.starts_with(UTF8_BOM) {
        return Ok(UTF8_BOM.len());
    }
    if is_noise(line) || line.trim_ascii() == b"---" {
        return Ok(line.len());
    }
    Err(complaint(line).unwrap_or(STRAY_LINE))
}

/// Returns the dialect of UTF-8 text, and the number of warning lines before the document.
pub fn text(start: &[u8]) -> Result<(Dialect, usize), &'static str> {
    if matches!(
        start,
        [1..0x80, 0, 1..0x80, 0, ..] | [0, 1..0x80, 0, 1..0x80, ..]
    ) {
        return Err(UNMARKED_UTF16);
    }
    let (mut rest, mut warnings) = (start, 0);
    for line in start.split_inclusive(|&byte| byte == b'\n') {
        if is_warning(line) {
            warnings += 1;
        } else if !is_noise(line) && !line.trim_ascii().is_empty() {
            break;
        }
        rest = &rest[line.len()..];
    }
    let mut tokens = rest
        .iter()
        .filter(|byte| !byte.is_ascii_whitespace())
        .skip_while(|&&byte| byte == b'[');
    // An unquoted key means YAML's flow style.
    let is_flow =
        tokens.next() == Some(&b'{') && tokens.next().is_some_and(u8::is_ascii_alphabetic);
    if matches!(rest.trim_ascii_start(), [b'{' | b'[', ..]) && !is_flow {
        return Ok((Dialect::Json, warnings));
    }
    let first_line = rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
    complaint(first_line).map_or(Ok((Dialect::Yaml, warnings)), Err)
}
