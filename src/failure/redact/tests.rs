use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::redact;

#[test]
fn credentials_are_masked_and_masking_again_changes_nothing() {
    for (text, expected) in [
        (
            "kubeadm join 10.0.0.1:6443 --token abcdef.0123456789abcdef --v=2",
            "kubeadm join 10.0.0.1:6443 --token *** --v=2",
        ),
        (
            "join --certificate-key=f00d failed",
            "join --certificate-key=*** failed",
        ),
        (
            "with token \"abcdef.0123456789abcdef\"",
            "with token \"***\"",
        ),
        (
            "Authorization: Bearer s3cr3t-v4lue",
            "Authorization: Bearer ***",
        ),
        (
            "https://admin@vsphere.local:pw@vc.example/sdk",
            "https://admin@vsphere.local:***@vc.example/sdk",
        ),
        ("https://user:p/w@host/path", "https://user:***@host/path"),
        (
            "GOVC_URL=admin:pw@vc.local/sdk",
            "GOVC_URL=admin:***@vc.local/sdk",
        ),
        ("GET /blob?sv=1&sig=abc", "GET /blob?sv=1&sig=***"),
        (
            "map[X-Auth-Token:[gAAAAABl0123]]",
            "map[X-Auth-Token:[***]]",
        ),
        (
            "Authorization: Api-Key AQVN01234567",
            "Authorization: Api-Key ***",
        ),
        ("aws_secret_access_key = abc", "aws_secret_access_key = ***"),
        (
            "{'adminPass': 'it's me', 'id': 1}",
            "{'adminPass': '***', 'id': 1}",
        ),
        ("{Username:a Password:pw}", "{Username:a Password:***}"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA",
            "-----BEGIN RSA PRIVATE KEY-----***-----END RSA",
        ),
        ("sent bearer 0123456789abcdef", "sent bearer ***"),
        (
            "Post https://admin:p@ss@vc.example/sdk: EOF",
            "Post https://admin:***@vc.example/sdk: EOF",
        ),
        (
            "GET /v1?access_token=abc&x=1",
            "GET /v1?access_token=***&x=1",
        ),
        ("OS_PASSWORD='hunter2' refused", "OS_PASSWORD='***' refused"),
        (
            r#"body {"password": "two words"}"#,
            r#"body {"password": "***"}"#,
        ),
        (
            "got eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhIn0.c2ln back",
            "got *** back",
        ),
    ] {
        assert_eq!(redact(text), expected);
        assert_eq!(redact(expected), expected);
    }
}

#[test]
fn ordinary_words_stay() {
    for text in [
        "the token has expired",
        "invalid bearer token",
        "secret \"a\" not found",
        "wrong password for user@example.com",
        "key=value",
        "pull https://registry.example:443/image@sha256:00",
        "InvalidPassword: it is too short",
        "failed to get token: connection refused",
        "cannot fetch token: x509: certificate has expired",
        "cannot read credentials: Throttled",
        "secret kube-system/cloud-login has no key password",
        "couldn't find key token in Secret default/login",
        "{Username:admin Password: Port:443}",
        "--token-file /etc/token is missing",
        "taint key=node.kubernetes.io/unreachable",
        "ssh://git@example.com/repository",
        "basic authentication is disabled",
        "chpasswd: line 1: missing new password",
        "kubeadm join --token <token> failed",
    ] {
        assert_eq!(redact(text), text);
    }
}

/// No rule is specific to any one of these cases. `K` stands for the key and `V` for the value.
#[test]
fn any_secret_key_is_masked_in_any_syntax() {
    const KEYS: [&str; 10] = [
        "password",
        "OS_PASSWORD",
        "clientSecret",
        "client_secret",
        "AccountKey",
        "api-key",
        "X-Auth-Token",
        "vsphere.passwd",
        "SecretAccessKey",
        "admin_pass",
    ];
    const UNQUOTED: [&str; 13] = [
        "K: V",
        "K=V",
        "K = V",
        "map[K:V user:a]",
        "{K:V Port:1}",
        "a=b;K=V;c=d",
        "?K=V&a=b",
        "--K V",
        "--K=V",
        "<K>V</K>",
        "map[K:[V]]",
        "a: b\n  K: V\n  c: d",
        "a%3Db%26K%3DV%26c%3Dd",
    ];
    const QUOTED: [&str; 12] = [
        r#""K":"V""#,
        r#""K" : "V""#,
        r#"{\"K\":\"V\"}"#,
        "{'K': 'V'}",
        "{u'K': u'V'}",
        "K='V'",
        r#"K: "V""#,
        r#":K => "V""#,
        r#"{"name":"K","value":"V"}"#,
        r#"["--K", "V"]"#,
        "('K', 'V')",
        r#""K":{"value":"V"}"#,
    ];
    let mut cases = Vec::new();
    for value in [
        "hunter2",
        "swordfish",
        "Zm9v+YmFy/YmF6==",
        "p@ss!w0rd#1",
        "пароль12",
    ] {
        cases.extend(UNQUOTED.iter().chain(&QUOTED).map(|syntax| (syntax, value)));
    }
    cases.extend(QUOTED.iter().map(|syntax| (syntax, "two words, and more")));
    for key in KEYS {
        for (syntax, value) in &cases {
            let text = |value: &str| {
                let (before, after) = syntax.split_once('V').unwrap();
                let pair = format!(
                    "{}{value}{}",
                    before.replace('K', key),
                    after.replace('K', key)
                );
                format!("request failed ({pair} ): quota exceeded")
            };
            assert_eq!(redact(&text(value)), text("***"));
        }
    }
}

#[test]
fn a_credential_that_no_key_names_is_known_by_its_place() {
    for text in [
        "curl -sSf -u admin:*** https://example.com: exit status 22",
        "git clone https://***@example.com/a.git failed",
        "dial root:***@tcp(192.0.2.1:3306)/db: refused",
        "sshpass -p *** ssh node failed",
        "echo 'root:***' | chpasswd",
        "login with password *** failed",
        r#"Parameter 'db_password' is invalid: "***" is too short"#,
        "connect(auth=('admin', '***')) timed out",
    ] {
        assert_eq!(redact(&text.replace("***", "hunter22")), text);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(2000)
    })]

    #[test]
    fn no_text_around_a_pair_unmasks_it(
        noise in r#"(password|token|key|Cookie|value|[ \n\\'"=:;,&%<>\[\]{}()é-]|x1){0,12}"#
    ) {
        let text = format!("{noise}\n\nfailed, api_token=hunter2 {noise}");
        prop_assert!(!redact(&text).contains("hunter2"));
    }
}
