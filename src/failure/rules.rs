//! The error vocabulary of AWS, GCP, Azure, OpenStack, Yandex Cloud, vSphere, MCM and Cluster API.
//!
//! The first rule with a matching phrase wins, wherever in the message it matches. In a phrase, `a|b` is
//! either word, `..` is up to nine words and `_` is a name. `words.rs` says what a word is.

use super::Class::{self, *};

#[rustfmt::skip]
pub const RULES: &[(Class, &[&str])] = &[
    // The controllers' own verdicts come first: they may quote a 429 or a timeout that is not the cause.
    (Drain, &[
        "drain|draining|eviction failed|error|timeout|timed|unsuccessful", "drain not completed|complete|finished",
        "drain did not", "to|not|while|when|during|error|failed drain|draining|evict|evicting|drained",
        "disruption budget", "pdb violation", "pods .. eviction|evicted", "drain .. timeout|timed",
    ]),
    (JoinTimeout, &["node startup timeout", "node failed to report startup"]),
    (Unhealthy, &[
        "is not healthy since", "machine|node .. is|became|marked unhealthy", "health check|checks failed|failing",
        "failed .. machine health check", "unhealthy node|machine", "health timeout", "node .. went missing",
        "condition .. is reporting status", "kubelet stopped posting", "node .. not ready for|since",
    ]),
    // Before Quota: GCP calls its request rates quotas, and AWS calls them limits.
    (RateLimit, &[
        "request|requests|rate limit|limits exceeded|reached", "rate exceeded|limited|limiting|limiter",
        "exceeded|exceeds|hit|reached .. rate limit|limits", "throttling|throttled|throttle", "too many requests",
        "http|status|code|error|got|response 429", "queries|requests per minute|second|user|100|day",
        "slow down", "ratelimit|toomanyrequests|ratelimitexceeded", "request resource count exceeded",
        "request .. rate limit|limits", "exceeded .. request rate", "resource operation rate",
        "retry quota", "rate limit token",
        "over limit .. retry", "concurrent|active operations .. limit|exceeded", "limit .. active operations",
    ]),
    // These contain the words of other classes, and mean neither.
    (Config, &[
        "invalid|bad block device mapping .. must|missing|name", "max spot price too low", "spot max price too low",
        "flavor .. disk|memory is too small", "volume is smaller than the minimum size",
        "disk|volume size .. smaller|less than", "volume of size .. smaller than snapshot",
        "tag limit exceeded", "user data is limited", "marketplace purchase eligibility",
    ]),
    (Quota, &[
        "quota|quotas .. exceeded|exceed|reached|exhausted|insufficient|violated|violation",
        "exceeded|exceeds|exceed|exceeding|reached|insufficient|exhausted .. quota|quotas",
        "over a limit", "is over limit", "size exceeds limit", "exceeds|exceeded .. account|project|subscription limit",
        "over|enough quota", "out of quota", "quota failure|increase|limit", "overquota|quotaexceeded",
        "vcpu|cpu|instance|instances|volume|volumes|address|addresses|interface|port|snapshot|resource limit exceeded",
        "max spot instance count exceeded", "max iops limit", "max spot fleet request count",
        "maximum number of volumes|instances|ports|addresses|floating|snapshots|vms|cores|server .. exceeded|reached",
        "exceeded|reached .. maximum number of volumes|instances|ports|addresses|vms|cores|disks",
        "the limit on .. exceeded|reached", "limit on total|maximum", "count limit reached", "port limit exceeded",
        "current .. cpu limit", "your current instance limit", "exceeded your maximum .. limit",
        "not create more than .. public ip addresses", "cores|core limit .. exceeded|reached",
        "превышена|исчерпана|превышение|превышен .. квота|квоты|квоту", "квота .. превышена|исчерпана",
    ]),
    (Addresses, &[
        "insufficient|enough|no free .. addresses|address|ips|ip", "no more ip|ips|fixed|floating|addresses",
        "ip space .. exhausted", "ip address generation failure", "subnet is full", "subnet .. is full",
        "subnet .. not have enough capacity for .. ip", "no available ip|ips|addresses", "no ip|ips|addresses .. available|left",
        "address|addresses|ip|ips .. exhausted|exhaustion|depleted", "exhausted .. ip|ips|addresses",
        "out of ip|ips|addresses", "no fixed ip addresses", "insufficient .. ip|ips|addresses|cidr",
        "address space .. exhausted", "zero floating|fixed ips available", "not enough .. ip|ips|addresses",
        "no address|addresses available", "find free address|ip",
        "not|unable .. find any ip address", "no .. available ip|ips|address|addresses",
    ]),
    (Capacity, &[
        "insufficient|sufficient|enough .. capacity", "resource pool exhausted", "stockout", "stock out",
        "not .. enough|sufficient resources|hosts|memory|space|disk|cpu", "no valid host|hosts|backend", "no weighed backends",
        "allocation failed|failure", "overconstrained", "sku not available", "capacity restrictions|unavailable",
        "unfulfillable capacity", "no spot capacity", "capacity not available", "out of capacity|stock",
        "insufficient .. disk|storage|memory|cpu|resources|space|hosts", "no disk space", "no space left",
        "exhausted all hosts", "no host is compatible", "no compatible host|hosts|datastore", "admission control|check",
        "resources|resource unavailable in|for", "is currently unavailable in .. zone", "reservation capacity exceeded",
        "available .. resources in the parent resource pool", "no resources|capacity available",
        "resource|resources .. is|are insufficient", "exceed the capacity", "any available weighted backend",
        "capacity .. exhausted|oversubscribed", "недостаточно ресурсов",
    ]),
    (Auth, &[
        "unauthorized|unauthenticated|unauthorised|aadsts", "auth|authentication|authorization failure|failed|error|required",
        "not authorized|authenticated", "access|permission denied", "access is|was denied", "requires authentication",
        "http|status|code|error|got|response 401", "401 unauthorized", "invalid client|grant|credentials|credential|login|jwt",
        "invalid authentication|access token|credentials|key", "incorrect user name|username", "incorrect username|password",
        "not complete login", "login failed|failure", "no permission|permissions", "insufficient permission|permissions|privileges",
        "required|requires|missing .. permission|permissions|privilege|privileges", "permission .. denied",
        "not have .. permission|permissions|authorization|privileges", "signature does not match", "request signature",
        "token|credentials|secret|password|key .. expired|revoked", "expired token", "security token .. invalid",
        "pending verification", "opt in required", "account .. blocked|suspended|disabled|locked", "billing .. disabled|enabled",
        "subscription .. disabled", "disabled subscription", "no credential providers", "no valid providers in chain",
        "not|to|unable .. authenticate", "validate the provided access credentials", "not fetch token",
        "to refresh the token", "policy does not allow", "disallowed by policy", "iam token create failed",
        "not have access", "error authenticating", "credential .. expired|revoked|invalid",
        "not|to find|get|load|refresh|retrieve .. credentials", "credentials .. invalid", "unrecognized client", "access not configured",
    ]),
    (Image, &[
        "invalid amiid|ami|image", "image|images|ami|template not found|active|available|exist",
        "image|images|ami|template .. not found|exist", "image|ami|template .. not be found",
        "image|ami .. is|was not available|active|ready", "image|ami .. is|was|been deprecated|obsolete|deleted|deactivated|unacceptable",
        "no such image|template|ami", "no image|images|ami|amis .. found|matching|match|exist", "found no amis|images",
        "not find .. image|ami|template", "unable to find .. image|ami|template", "image unacceptable",
        "not locate .. image|template", "image version deprecated", "образ .. не найден",
    ]),
    (JoinTimeout, &[
        "to|not|never join|joined the cluster", 
        "creation timeout .. node", "timeout|timed .. node to join|register|appear", "node .. not register|registered|join",
        "instances failed to join",
    ]),
    // Before the looser Image and Config phrases: a lookup that timed out says nothing about what it looked for.
    (ApiTimeout, &[
        "deadline exceeded", "i o timeout", "handshake|gateway|stream|request|client|connection|read|connect|messaging timeout",
        "gateway time out", "http|status|code|error|got|response 504|408", "connection|request|operation|call timed out",
        "timeout awaiting|exceeded", "timed out waiting for a reply", "connection refused", "no route to host",
        "network is unreachable", "a timeout occurred",
    ]),
    (Image, &["to get|find|resolve|fetch|retrieve|lookup .. image|ami|template", "error getting|finding .. image|ami|template"]),
    (Config, &[
        "wrong class reference", "unknown cloud instances", "unknown zone|zones|flavor|instance",
        "validation .. failed|error", "failed|error .. validate|validating|validation", "invalid argument|parameter|value|input|request",
        "invalid configuration|field|flavor|subnet|group|key|vpc|zone|availability|resource|instance|network|usage|template",
        "missing parameter|required", "required value", "not supported", "unsupported",
        "flavor|subnet|network|keypair|datastore|folder|datacenter|zone|class .. not found|exist",
        "flavor|subnet|network|keypair|datastore|zone .. not be found", "key pair .. not found|exist",
        "security|resource group|pool .. not found|exist", "resource group|pool .. not be found", "machine|instance|volume|disk type .. not found|exist",
        "not|to find .. flavor|subnet|network|datastore|folder|keypair", "not|to find .. security|resource group|pool",
        "availability zone is not available", "multiple possible networks", "more than one .. exists with",
        "must be at least|between|specified|one|a|less|greater", "parameter .. not correct|allowed|valid",
        "value|parameter|field|name|size|spec .. is invalid", "is|are not valid|compatible", "not a valid", "constraint .. violated", "missing subscription registration",
        "not boot hypervisor generation", "size is not available", "no subnet|subnets|network .. found|available",
    ]),
];
