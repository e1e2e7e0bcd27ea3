//! The different words that providers use for one thing. A phrase refers to them as `<term>`.

#[rustfmt::skip]
pub const TERMS: &[(&str, &[&str])] = &[
    ("<cannot>", &[
        "can not", "could not", "unable to", "failed to", "not able to", "did not", "fail to", "failure to",
    ]),
    ("<absent>", &[
        "not found", "not exist", "not exists", "not existing", "not be found", "not been found", "no longer exists",
        "no longer exist", "non existent", "nonexistent", "not be located",
    ]),
    ("<is>", &[
        "is", "are", "was", "were", "does", "do", "did", "can", "could", "has", "has been", "have been",
        "is currently",
    ]),
    // A message may have `<named>` between a resource and its name, as in "subnet with id 42".
    ("<named>", &[
        "id", "ids", "name", "named", "uuid", "with id", "with name", "with uuid", "by name", "by id", "for id",
        "with the name", "with the id", "by uuid", "with identifier",
    ]),
    ("<exceeded>", &[
        "exceed", "exceeds", "exceeded", "exceeding", "reached", "exhausted", "hit", "surpassed", "used up",
    ]),
    ("<lacking>", &[
        "insufficient", "not enough", "not sufficient", "not have enough", "not have sufficient", "no enough",
        "no sufficient", "lack of",
    ]),
    ("<http>", &["http", "status", "code", "error", "got", "response"]),
    ("<timeout>", &["timeout", "timed out", "time out", "timedout", "tired of"]),
    // A request that ends in one of these ways never reached the cloud.
    ("<unanswered>", &[
        "i o timeout", "connection refused", "connection reset", "connection timed out", "handshake timeout",
        "no such host", "no route to host", "network is unreachable",
    ]),
    ("<vm>", &["instance", "server", "vm", "virtual machine", "droplet", "virtual guest", "linode", "vmid"]),
    ("<image>", &[
        "image", "images", "ami", "amis", "template", "templates", "ova", "ovf", "library item", "catalog item",
        "ovas",
    ]),
    ("<address>", &["ip", "ips", "address", "addresses"]),
    // A quota counts these things.
    ("<counted>", &[
        "vcpu", "vcpus", "cpu", "cpus", "core", "cores", "gpu", "ram", "memory", "instance", "instances", "server",
        "servers", "vm", "vms", "virtual machines", "droplet", "droplets", "linodes", "volume", "volumes", "disk",
        "disks", "address", "addresses", "ip", "ips", "interface", "interfaces", "port", "ports", "snapshot",
        "snapshots", "resource", "resources", "nodes", "vpc", "vpcs", "templates", "groups", "gateways", "gpus",
        "ocpus", "machines", "networks", "subnets", "routers", "balancers", "pools", "clusters",
    ]),
    // A group's settings refer to these things, which must exist before a machine is created.
    ("<setting>", &[
        "flavor", "flavour", "subnet", "subnets", "subnetwork", "network", "networks", "vnet", "vpc", "switch",
        "bridge", "keypair", "key pair", "ssh key", "ssh keys", "key name", "datastore", "storage", "folder",
        "datacenter", "zone", "zones", "region", "location", "availability domain", "failure domain", "security group",
        "security groups", "resource group", "placement group", "server group", "port group", "target group",
        "resource pool", "ip pool", "load balancer", "availability set", "encryption set", "host group",
        "affinity group", "virtual network", "node class", "managed identity", "iam role", "node role", "firewall",
        "catalog", "vdc", "class", "instance profile", "vnic profile", "storage policy", "storage profile",
        "service account", "instance type", "machine type", "server type", "vm size", "volume type", "disk type",
        "shape", "accelerator", "instance group", "scale set", "scaling group", "platform", "offering", "reservation",
        "compute resource", "flavors", "datastores", "server groups", "keypairs", "vswitch", "portgroup", "sku",
        "instance types", "machine types", "storage container", "storage class", "storage domain", "storage pool",
        "logical volume", "volume group", "sizing policy", "placement policy", "compute policy", "compute cluster",
        "network attachment", "placement", "kms", "floating ip", "vlan", "vcn", "router", "instancetype",
    ]),
    // A resource passes through these states while the cloud works on it.
    ("<changing>", &[
        "creating", "deleting", "updating", "upgrading", "provisioning", "scaling", "migrating", "attaching",
        "detaching", "stopping", "starting", "resizing", "rebooting", "reconciling", "being created", "being deleted",
        "being updated", "being modified", "being migrated", "being upgraded", "being provisioned", "being detached",
    ]),
    // A client uses these verbs when it asks for an object.
    ("<look_up>", &[
        "get", "getting", "fetch", "fetching", "retrieve", "retrieving", "finding", "locating", "resolving",
    ]),
    ("<several>", &["multiple", "more than one", "too many", "ambiguous", "several"]),
    // A request has these parts.
    ("<field>", &[
        "parameter", "parameters", "param", "property", "field", "fields", "attribute", "value", "tag", "tags",
        "label", "labels", "taint", "hostname", "user data", "userdata", "metadata", "size", "spec", "option",
        "options", "flag", "setting", "version", "format", "json", "cidr", "length", "count", "properties",
        "attributes", "input", "inputs", "params", "uuid", "url", "arn", "syntax",
    ]),
    // Neither of the next two terms is a sign alone.
    ("<refused>", &[
        "400", "422", "bad request", "invalid argument", "invalid request", "invalid input", "validation error",
        "validation failed", "failed validation", "validation exception", "failed to validate", "failed validating",
        "error validating", "unprocessable entity", "unprocessable", "invalid configuration", "invalid value",
    ]),
    ("<requirement>", &[
        "must be", "must have", "must not", "should be", "is required", "are required", "requires", "not allowed",
        "not supported", "is invalid", "unsupported", "not in the same", "not permitted", "out of range",
        "not accepted", "does not allow", "only available", "additional properties", "unknown field", "not contain",
        "can not use", "can not set", "can not have", "can not enable", "can not change", "can not attach",
        "can not assign", "can not mix", "can not combine", "can not modify", "can not be changed", "invalid resource",
        "is missing", "are missing", "is incorrect", "is not correct", "is wrong", "must include", "should not",
        "not recognized", "not available in", "not available for", "is unknown", "not a member", "needs to be",
        "need to be", "has to be", "conflicts with", "not be empty", "are invalid", "not valid", "not match",
        "can only", "at least", "at most", "not be true", "not be false", "not be used", "too long", "too large",
        "too small", "too short", "must define", "must use", "can not be set", "not offered", "is mandatory",
        "please specify", "please provide", "please use", "please choose", "please select", "not enabled",
        "not possible with", "not applicable", "is deprecated", "not defined", "not specified", "not provided",
        "incompatible", "exceeds the maximum", "not a multiple", "should have", "should match", "should contain",
    ]),
    ("<credential>", &[
        "credential", "credentials", "token", "password", "api key", "access key", "secret key", "client secret",
        "jwt", "ticket", "signature",
    ]),
    ("<permission>", &[
        "permission", "permissions", "privilege", "privileges", "rights", "authorization", "access", "scopes",
    ]),
];
