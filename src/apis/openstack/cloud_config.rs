//! Turns a cloud-config file into the variables by which `openstack` logs in. Magnum's autoscaler and the cloud
//! provider read that file with Go's gcfg, whose quotes and comments differ from those of other INI files.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

/// The keys of `[Global]`, and the client's variables for them.
const VARIABLES: &[(&str, &str)] = &[
    ("auth-url", "OS_AUTH_URL"),
    ("username", "OS_USERNAME"),
    ("user-id", "OS_USER_ID"),
    ("password", "OS_PASSWORD"),
    ("user-domain-id", "OS_USER_DOMAIN_ID"),
    ("user-domain-name", "OS_USER_DOMAIN_NAME"),
    ("tenant-id", "OS_PROJECT_ID"),
    ("tenant-name", "OS_PROJECT_NAME"),
    ("tenant-domain-id", "OS_PROJECT_DOMAIN_ID"),
    ("tenant-domain-name", "OS_PROJECT_DOMAIN_NAME"),
    ("trust-id", "OS_TRUST_ID"),
    ("application-credential-id", "OS_APPLICATION_CREDENTIAL_ID"),
    (
        "application-credential-name",
        "OS_APPLICATION_CREDENTIAL_NAME",
    ),
    (
        "application-credential-secret",
        "OS_APPLICATION_CREDENTIAL_SECRET",
    ),
    ("region", "OS_REGION_NAME"),
    ("os-endpoint-type", "OS_INTERFACE"),
    ("ca-file", "OS_CACERT"),
    ("cert-file", "OS_CERT"),
    ("key-file", "OS_KEY"),
];

type Settings = BTreeMap<String, String>;

/// This struct contains a password, so it deliberately implements neither `Debug` nor `Display`.
pub struct Login {
    pub variables: BTreeMap<&'static str, String>,
}

impl Login {
    /// Parses a cloud-config file. Errors never quote the file, because any line of it may be a secret.
    pub fn from_cloud_config(text: &str) -> Result<Self> {
        let mut settings = global_settings(text)?;
        settings.retain(|_, value| !value.is_empty());
        ensure!(
            settings.contains_key("auth-url"),
            "the file has no auth-url in its [Global] section"
        );
        let auth_type = choose_method(&mut settings)?;
        let mut variables = BTreeMap::from([("OS_AUTH_TYPE", auth_type.to_owned())]);
        for &(key, variable) in VARIABLES {
            variables.extend(settings.remove(key).map(|value| (variable, value)));
        }
        if settings
            .get("tls-insecure")
            .is_some_and(|value| value == "true")
        {
            variables.insert("OS_INSECURE", "true".into());
        }
        Ok(Self { variables })
    }

    /// Whether this variable in the user's environment could make the client log in as another user, or to another
    /// cloud.
    pub fn conflicts_with(variable: &str) -> bool {
        let is_harmless = matches!(variable, "OS_INTERFACE" | "OS_ENDPOINT_TYPE" | "OS_CACERT")
            || variable.ends_with("_API_VERSION");
        variable.starts_with("OS_") && !is_harmless
    }
}

/// Returns the client's `auth_type`, and drops the settings that the client would reject with that type.
fn choose_method(settings: &mut Settings) -> Result<&'static str> {
    for form in ["id", "name"] {
        let Some(domain) = settings.remove(&format!("domain-{form}")) else {
            continue;
        };
        for owner in ["user", "tenant"] {
            let prefix = format!("{owner}-domain-");
            if !settings.keys().any(|key| key.starts_with(&prefix)) {
                settings.insert(prefix + form, domain.clone());
            }
        }
    }
    let has_application_credential = settings.contains_key("application-credential-secret");
    // A trust or an application credential already determines the project.
    if has_application_credential || settings.contains_key("trust-id") {
        settings.retain(|key, _| !key.starts_with("tenant-"));
    }
    if has_application_credential {
        settings.retain(|key, _| key != "password" && key != "trust-id");
        return Ok("v3applicationcredential");
    }
    ensure!(
        settings.contains_key("password"),
        "the file's [Global] section has neither a password nor an application-credential-secret"
    );
    settings.retain(|key, _| !key.starts_with("application-credential-"));
    Ok("password")
}

/// Returns the settings of the `[Global]` section, with the keys in lower case.
fn global_settings(text: &str) -> Result<Settings> {
    let mut settings = Settings::new();
    let mut is_global = false;
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let mut line = line.trim().to_owned();
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if let Some(header) = line.strip_prefix('[') {
            is_global = header
                .split(']')
                .next()
                .is_some_and(|name| name.trim().eq_ignore_ascii_case("global"));
            continue;
        }
        while let (Some(start), true) = (line.strip_suffix('\\'), is_global) {
            line = start.to_owned() + lines.next().map_or("", |(next, _)| next);
        }
        if is_global {
            let (key, value) = line
                .split_once('=')
                .with_context(|| format!("line {number} is not of the form key=value"))?;
            let value = unquote(value.trim()).with_context(|| format!("line {number}"))?;
            settings.insert(key.trim().to_lowercase(), value);
        }
    }
    Ok(settings)
}

/// Double quotes may cover any part of a value. Outside them, `#` and `;` begin a comment.
fn unquote(text: &str) -> Result<String> {
    let (mut value, mut is_quoted) = (String::new(), false);
    let mut length_without_blanks = 0;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '#' | ';' if !is_quoted => break,
            '"' => is_quoted = !is_quoted,
            '\\' => match characters.next() {
                Some(escaped @ ('\\' | '"')) => value.push(escaped),
                Some('n') if is_quoted => value.push('\n'),
                Some('t') if is_quoted => value.push('\t'),
                _ => bail!("a backslash in a value must be written twice"),
            },
            _ => value.push(character),
        }
        if is_quoted || !character.is_whitespace() {
            length_without_blanks = value.len();
        }
    }
    ensure!(!is_quoted, "a double quote is not closed");
    value.truncate(length_without_blanks);
    Ok(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables(lines: &str) -> Result<String, String> {
        let login = Login::from_cloud_config(&format!("[Global]\nauth-url=u\n{lines}"))
            .map_err(|error| format!("{error:#}"))?;
        let pairs = login
            .variables
            .iter()
            .filter(|(name, _)| **name != "OS_AUTH_URL");
        Ok(Vec::from_iter(pairs.map(|(name, value)| format!("{}={value}", &name[3..]))).join(" "))
    }

    #[test]
    fn each_way_to_log_in_gets_only_the_variables_that_go_together() {
        for (lines, expected) in [
            (
                "user-id=i\npassword=p\ntrust-id=t\ntenant-id=x\nregion=\nca-file=/ca\n[LoadBalancer]\nregion=other",
                "AUTH_TYPE=password CACERT=/ca PASSWORD=p TRUST_ID=t USER_ID=i",
            ),
            (
                "username=n\npassword=p\ntenant-name=x\ndomain-name=d\ntenant-domain-id=e\ntls-insecure=true",
                "AUTH_TYPE=password INSECURE=true PASSWORD=p PROJECT_DOMAIN_ID=e PROJECT_NAME=x USERNAME=n USER_DOMAIN_NAME=d",
            ),
            (
                "application-credential-id=i\napplication-credential-secret=s\npassword=p\ntenant-id=x",
                "APPLICATION_CREDENTIAL_ID=i APPLICATION_CREDENTIAL_SECRET=s AUTH_TYPE=v3applicationcredential",
            ),
        ] {
            assert_eq!(variables(lines).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn a_value_reads_as_it_does_in_gcfg() {
        for (line, expected) in [
            ("  Password = a b  # comment", "a b"),
            (r#"password="a#b;c " ; comment"#, "a#b;c "),
            (r#"password=a"\"\\"b=c"#, r#"a"\b=c"#),
            ("password='a'\r", "'a'"),
            ("password=a\\\nb", "ab"),
        ] {
            assert_eq!(
                variables(line),
                Ok(format!("AUTH_TYPE=password PASSWORD={expected}"))
            );
        }
    }

    #[test]
    fn an_error_names_the_line_and_does_not_quote_it() {
        for (line, expected) in [
            ("password=\"canary", "line 3: a double quote is not closed"),
            (
                "password=can\\ary",
                "line 3: a backslash in a value must be written twice",
            ),
            ("password: canary", "line 3 is not of the form key=value"),
        ] {
            assert_eq!(variables(line), Err(expected.into()));
        }
    }
}
