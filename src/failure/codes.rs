//! The providers' error codes, spelled as their APIs return them.
//!
//! A code belongs here only if it means one class whatever text comes with it. Azure's `OperationNotAllowed`, OCI's
//! `NotAuthorizedOrNotFound` and the `NodeCreationFailure` of EKS each cover several classes, so they are left out.

use super::Class::*;
use super::class::Signs;

/// Each code in this list names the cause of a failure by itself.
#[rustfmt::skip]
pub const EXACT: &[Signs] = &[
    (Quota, &[
        // AWS
        "VcpuLimitExceeded", "InstanceLimitExceeded", "MaxSpotInstanceCountExceeded",
        "MaxSpotFleetRequestCountExceeded", "MaxFleetCountExceeded", "AddressLimitExceeded", "VolumeLimitExceeded",
        "MaxIOPSLimitExceeded", "NetworkInterfaceLimitExceeded", "HostLimitExceeded", "VpcLimitExceeded",
        "NatGatewayLimitExceeded", "SecurityGroupLimitExceeded", "ServiceQuotaExceededException",
        "ResourceLimitExceededException", "IamLimitExceeded", "Ec2LaunchTemplateMaxLimitExceeded",
        "Ec2LaunchTemplateVersionMaxLimitExceeded", "FleetQuotaExceeded", "SpotQuotaExceeded", "VCPULimitExceeded",
        // Google Cloud
        "QUOTA_EXCEEDED", "GCE_QUOTA_EXCEEDED",
        // Azure
        "QuotaExceeded", "ErrCode_InsufficientVCPUQuota", "InsufficientVCPUQuota", "ResourceQuotaExceeded",
        "PublicIPCountLimitReached", "StaticPublicIPCountLimitReached", "IPv4StandardSkuPublicIpCountLimitReached",
        "SubscriptionQuotaReached", "IPv4BasicSkuPublicIpCountLimitReached",
        // OpenStack
        "OverQuota", "VolumeSizeExceedsAvailableQuota", "PortLimitExceeded", "TooManyInstances",
        "FloatingIpLimitExceeded",
        // Alibaba, Tencent, Hetzner, IBM
        "QuotaExceed", "InstancesQuotaLimitExceeded", "resource_limit_exceeded", "over_quota",
    ]),
    (Capacity, &[
        // AWS
        "InsufficientInstanceCapacity", "InsufficientHostCapacity", "InsufficientCapacityOnHost",
        "InsufficientReservedInstanceCapacity", "InsufficientVolumeCapacity", "InsufficientCapacity",
        "ReservationCapacityExceeded",
        // Google Cloud
        "ZONE_RESOURCE_POOL_EXHAUSTED", "ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", "RESOURCE_POOL_EXHAUSTED",
        "GCE_STOCKOUT", "INSUFFICIENT_CAPACITY",
        // Azure
        "AllocationFailed", "ZonalAllocationFailed", "OverconstrainedAllocationRequest",
        "OverconstrainedZonalAllocationRequest", "SkuNotAvailable", "AKSCapacityHeavyUsage", "AksCapacityHeavyUsage",
        // OpenStack
        "NoValidHost", "NoValidBackend", "ComputeResourcesUnavailable",
        // vSphere
        "InsufficientResourcesFault", "InsufficientMemoryResourcesFault", "InsufficientCpuResourcesFault",
        "InsufficientHostCapacityFault", "InsufficientFailoverResourcesFault", "InsufficientStorageSpace",
        "NoDiskSpace", "InsufficientHostCpuCapacityFault", "InsufficientHostMemoryCapacityFault",
        "InsufficientGraphicsResourcesFault", "NoCompatibleHost", "NoCompatibleDatastore", "NoActiveHostInCluster",
        "NoCompatibleHardAffinityHost", "NotEnoughLicenses",
        // Alibaba, Tencent, Hetzner, CloudStack
        "OperationDenied.NoStock", "Zone.NotOnSale", "LackResource", "ResourceInsufficient", "ResourcesSoldOut",
        "resource_unavailable", "placement_error", "InsufficientServerCapacityException", "no_space_left_in_location",
    ]),
    (Addresses, &[
        // AWS
        "InsufficientFreeAddressesInSubnet", "InsufficientFreeAddresses", "InsufficientCidrBlocks",
        // Google Cloud, Azure
        "IP_SPACE_EXHAUSTED", "IP_SPACE_EXHAUSTED_WITH_DETAILS", "SubnetIsFull", "InsufficientSubnetSize",
        // OpenStack
        "IpAddressGenerationFailure", "IpAddressGenerationFailureClient", "ExternalIpAddressExhausted",
        "ExternalIpAddressExhaustedClient", "NoMoreFixedIps", "NoMoreFloatingIps",
        // Alibaba, Hetzner
        "InvalidVSwitchId.IpNotEnough", "no_subnet_available",
    ]),
    (Auth, &[
        // AWS
        "AuthFailure", "UnauthorizedOperation", "AccessDenied", "AccessDeniedException", "InvalidClientTokenId",
        "SignatureDoesNotMatch", "IncompleteSignature", "MissingAuthenticationToken", "ExpiredToken",
        "ExpiredTokenException", "InvalidIdentityToken", "UnrecognizedClientException", "NoCredentialProviders",
        "PendingVerification", "OptInRequired", "AccountPendingVerification", "SpotSLRCreationFailed",
        "RequestExpired",
        // Google Cloud
        "PERMISSIONS_ERROR", "IAM_PERMISSION_DENIED", "SERVICE_ACCOUNT_ACCESS_DENIED",
        "ACCESS_TOKEN_SCOPE_INSUFFICIENT", "insufficientPermissions", "accessNotConfigured", "SERVICE_DISABLED",
        "BILLING_DISABLED", "CONSUMER_SUSPENDED",
        // Azure
        "AuthorizationFailed", "LinkedAuthorizationFailed", "AuthenticationFailed", "InvalidAuthenticationToken",
        "InvalidAuthenticationTokenTenant", "ExpiredAuthenticationToken", "ReadOnlyDisabledSubscription",
        "DisabledSubscription", "SubscriptionNotFound", "InvalidSubscriptionId", "ServicePrincipalNotFound",
        "ServicePrincipalValidationClientError", "DenyAssignmentAuthorizationFailed", "KeyVaultAccessForbidden",
        // OAuth
        "invalid_client", "invalid_grant", "unauthorized_client",
        // OpenStack, vSphere, OCI
        "PolicyNotAuthorized", "InvalidLogin", "NoPermission", "NotAuthenticated",
        // Alibaba, Hetzner
        "InvalidAccessKeyId", "InvalidSecretAccessKey", "Forbidden.RAM", "Forbidden.RiskControl", "Account.Arrearage",
        "InvalidAccountStatus", "token_readonly",
    ]),
    (Image, &[
        // AWS
        "InvalidAMIID", "InvalidAMIName", "AmiIdNotFound", "AMINotFound", "AMIsNotFound",
        // Azure
        "ImageNotFound", "PlatformImageNotFound", "GalleryImageNotFound", "ImageVersionDeprecated",
        "InvalidImageReference", "MarketplacePurchaseEligibilityFailed", "VMMarketplaceInvalidInput",
        "ResourcePurchaseValidationFailed", "ImageBlobNotFound",
        // OpenStack, Alibaba, vSphere
        "ImageNotActive", "ImageUnacceptable", "ImageNotAuthorized", "InvalidImageId", "ImageNotSubscribed",
        "UncustomizableGuest",
    ]),
    (RateLimit, &[
        // AWS
        "RequestLimitExceeded", "Throttling", "ThrottlingException", "RequestThrottled", "RequestThrottledException",
        "EC2ThrottledException", "TooManyRequestsException", "RequestResourceCountExceeded",
        "AutoScalingGroupRateLimitExceeded", "IamThrottling",
        // Google Cloud
        "rateLimitExceeded", "userRateLimitExceeded", "RATE_LIMIT_EXCEEDED", "RESOURCE_OPERATION_RATE_EXCEEDED",
        // Azure
        "SubscriptionRequestsThrottled", "TenantRequestsThrottled", "ResourceRequestsThrottled",
        "ResourceCollectionRequestsThrottled", "TooManyRequestsReceived",
        // Hetzner, Huawei
        "rate_limit_exceeded", "APIGW.0308",
    ]),
    (Config, &[
        // AWS
        "InvalidSubnetID", "InvalidSubnetId", "InvalidVpcID", "InvalidGroup.NotFound", "InvalidGroupId",
        "InvalidSecurityGroupID", "InvalidKeyPair.NotFound", "InvalidKeyPair.Format", "InvalidLaunchTemplateId",
        "InvalidLaunchTemplateName.NotFoundException", "InvalidLaunchTemplateName.MalformedException",
        "InvalidPlacementGroup.Unknown", "InvalidBlockDeviceMapping", "InvalidKMSKey", "InvalidUserData",
        "InvalidInstanceType", "InvalidAvailabilityZone", "InvalidCapacityReservationId", "VPCIdNotSpecified",
        "VPCResourceNotSpecified", "SpotMaxPriceTooLow", "TagLimitExceeded", "TagPolicyViolation",
        "SecurityGroupsPerInstanceLimitExceeded", "SecurityGroupsPerInterfaceLimitExceeded",
        "Ec2SubnetInvalidConfiguration", "Ec2SubnetNotFound", "Ec2SubnetListTooLong", "Ec2SubnetMissingIpv6Assignment",
        "Ec2SecurityGroupNotFound", "Ec2LaunchTemplateNotFound", "Ec2LaunchTemplateVersionMismatch",
        "Ec2LaunchTemplateInvalidConfiguration", "Ec2InstanceTypeDoesNotExist", "SourceEc2LaunchTemplateNotFound",
        "IamInstanceProfileNotFound", "IamNodeRoleNotFound", "AutoScalingGroupInvalidConfiguration",
        "KubernetesLabelInvalid", "InstanceProfileNameInvalid", "SubnetsNotFound", "SecurityGroupsNotFound",
        // Google Cloud
        "VM_EXTERNAL_IP_ACCESS_POLICY_CONSTRAINT", "RESERVATION_NOT_FOUND", "RESERVATION_INCOMPATIBLE",
        "UNSUPPORTED_TPU_CONFIGURATION",
        // Azure
        "RequestDisallowedByPolicy", "MissingSubscriptionRegistration", "SubscriptionNotRegisteredForFeature",
        "NoRegisteredProviderFound", "PropertyChangeNotAllowed", "VMSizeNotSupported", "AvailabilityZoneNotSupported",
        "ResourceAvailabilityZonesCannotBeModified", "LocationNotAvailableForResourceType", "InvalidResourceName",
        "InvalidResourceLocation", "LinkedInvalidPropertyId", "NetcfgInvalidSubnet", "PrivateIPAddressNotInSubnet",
        "PrivateIPAddressInReservedRange", "VMSizeIsNotPermittedToEnableAcceleratedNetworking",
        "VMCannotFitEphemeralOSDisk", "VMCacheSizeTooSmall", "SubnetIsDelegated",
        "SubnetWithExternalResourcesCannotBeUsedByOtherResources", "NodePoolMcVersionIncompatible",
        "InvalidLoadBalancerProfileAllocatedOutboundPorts", "ServiceCidrOverlapExistingSubnetsCidr",
        "VMSizeDoesNotSupportPremiumStorage",
        // OpenStack
        "FlavorNotFound", "FlavorDiskTooSmall", "FlavorMemoryTooSmall", "FlavorDiskSmallerThanImage",
        "FlavorDiskSmallerThanMinDisk", "KeypairNotFound", "SecurityGroupNotFound", "NetworkAmbiguous",
        "ExternalGatewayForFloatingIPNotFound",
        // vSphere
        "InvalidDeviceSpec", "InvalidDeviceOperation", "InvalidDeviceBacking", "InvalidVmConfig",
        "MemorySizeNotSupported", "NumVirtualCpusNotSupported", "NumVirtualCpusExceedsLimit", "InvalidDatastorePath",
        "NotEnoughCpus", "CannotAccessNetwork", "InvalidDiskFormat", "InvalidController", "DeviceNotSupported",
        "NumVirtualCoresPerSocketNotSupported", "VirtualHardwareVersionNotSupported", "ShrinkDiskFault",
        "TooManyDevices", "NicSettingMismatch", "SSLVerifyFault",
        // Alibaba, Hetzner
        "InvalidVSwitchId.NotFound", "InvalidSecurityGroupId", "InvalidKeyPairName", "InvalidZoneId",
        "InvalidRegionId", "InvalidResourceType.NotSupported", "InvalidSystemDiskCategory", "InvalidDataDiskCategory",
        "InstanceType.Offline", "invalid_server_type", "networks_overlap", "incompatible_network_type",
        "primary_ip_datacenter_mismatch", "primary_ip_version_mismatch", "server_not_attached_to_network",
    ]),
    (Conflict, &[
        // AWS
        "IncorrectInstanceState", "IncorrectState", "DependencyViolation", "InvalidIPAddress.InUse",
        "InvalidNetworkInterface.InUse", "VolumeInUse", "Resource.AlreadyAssociated", "IdempotentParameterMismatch",
        "ResourceInUseException", "ScalingActivityInProgress", "ResourceContention",
        "AutoScalingGroupInstanceRefreshActive",
        // Google Cloud
        "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", "resourceInUseByAnotherResource", "RESOURCE_ALREADY_EXISTS",
        "resourceNotReady", "RESOURCE_NOT_READY", "CLUSTER_ALREADY_HAS_OPERATION",
        // Azure
        "AnotherOperationInProgress", "OperationPreempted", "CanceledAndSupersededDueToAnotherOperation",
        "RetryableErrorDueToAnotherOperation", "ReferencedResourceNotProvisioned", "NicInUse",
        "NicReservedForAnotherVm", "PrivateIPAddressInUse", "PublicIPAddressInUse", "PublicIPAddressCannotBeDeleted",
        "InUseSubnetCannotBeDeleted", "ScopeLocked", "ResourceGroupBeingDeleted", "AttachDiskWhileBeingDetached",
        "EtagMismatch", "AKSOperationPreempted", "AcquireDiskLeaseFailed", "VirtualNetworkNotInSucceededState",
        "InUseNetworkSecurityGroupCannotBeDeleted", "InUseRouteTableCannotBeDeleted", "DeploymentActive",
        "OperationNotAllowedOnVMImageAsVMsBeingProvisioned",
        // OpenStack, vSphere, Cloud Director
        "PortInUse", "IpAddressInUse", "IpAddressAlreadyAllocated", "MacAddressInUse", "InstanceIsLocked",
        "DuplicateName", "FileAlreadyExists", "FileLocked", "SnapshotLocked", "TaskInProgress", "InvalidPowerState",
        "ConcurrentAccess", "VAppTaskInProgress", "VAppOperationInProgress", "BUSY_ENTITY", "DUPLICATE_NAME",
        // Alibaba, Hetzner
        "IncorrectInstanceStatus", "OperationConflict", "LastTokenProcessing", "uniqueness_error", "resource_in_use",
        "resource_locked", "ip_not_available", "server_not_stopped", "server_already_attached", "primary_ip_assigned",
        "primary_ip_already_assigned",
    ]),
    (Gone, &["InvalidInstanceID.NotFound", "InvalidInstanceId.NotFound", "ManagedObjectNotFound"]),
    (ApiTimeout, &["VCenterUnreachable", "SDK.ServerUnreachable", "SDK.TimeoutError", "MessagingTimeout"]),
];

/// A code in this list says only whether the cloud or the request is at fault. A provider also sends such a code for an
/// address that is in use or an image that is missing, so any phrase that names a cause outranks it. An EC2 fleet adds
/// `UnfulfillableCapacity` to whatever error stopped its launch.
#[rustfmt::skip]
pub const BROAD: &[Signs] = &[
    (Capacity, &["UnfulfillableCapacity"]),
    (CloudFault, &["RetryableError", "server_error", "service_error", "robot_unavailable", "HostCommunication"]),
    (Config, &[
        "InvalidParameter", "InvalidParameterValue", "InvalidParameterCombination", "InvalidParameterException",
        "InvalidQueryParameter", "MissingParameter", "UnknownParameter", "InvalidFleetConfiguration",
        "InvalidFleetConfig", "UnsupportedOperation", "INVALID_FIELD_VALUE", "InvalidResourceReference",
        "InvalidRequestFormat", "InvalidRequestContent", "ResourceGroupNotFound", "StackValidationFailed",
        "invalid_input",
    ]),
];
