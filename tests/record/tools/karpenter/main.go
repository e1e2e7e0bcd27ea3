// This program is Karpenter with its kwok provider, whose launches can be made to fail.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sigs.k8s.io/karpenter/kwok/apis/v1alpha1"
	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// While a KWOKNodeClass has these annotations, every launch that uses it fails with their reason and message.
const (
	reasonAnnotation  = "example.com/launch-error-reason"
	messageAnnotation = "example.com/launch-error-message"
)

type faultyCloud struct {
	cloudprovider.CloudProvider
	api           client.Client
	instanceTypes []*cloudprovider.InstanceType
}

func (cloud faultyCloud) Create(ctx context.Context, claim *v1.NodeClaim) (*v1.NodeClaim, error) {
	var class v1alpha1.KWOKNodeClass
	if err := cloud.api.Get(ctx, client.ObjectKey{Name: claim.Spec.NodeClassRef.Name}, &class); err != nil {
		return nil, fmt.Errorf("reading the node class, %w", err)
	}
	switch reason, message := class.Annotations[reasonAnnotation], class.Annotations[messageAnnotation]; reason {
	case "":
		return cloud.CloudProvider.Create(ctx, cloud.withFullCapacity(claim))
	case "InsufficientCapacity":
		return nil, cloudprovider.NewInsufficientCapacityError(errors.New(message))
	default:
		return nil, cloudprovider.NewCreateError(errors.New(message), reason, message)
	}
}

// The kwok provider reports a claim's requests as its capacity, whereas a real cloud reports the size of the instance
// type. The copy requests that whole size, so a pool's status.resources can reach its limits.
func (cloud faultyCloud) withFullCapacity(claim *v1.NodeClaim) *v1.NodeClaim {
	claim = claim.DeepCopy()
	allowed := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	// The recorder's pools each allow one instance type, so the first match is the one that is launched.
	for _, instanceType := range cloud.instanceTypes {
		if allowed.Get(corev1.LabelInstanceTypeStable).Has(instanceType.Name) {
			claim.Spec.Resources.Requests = instanceType.Capacity.DeepCopy()
			break
		}
	}
	return claim
}

func main() {
	ctx, karpenter := operator.NewOperator()
	api := karpenter.GetClient()
	instanceTypes, err := kwok.ConstructInstanceTypes(ctx)
	if err != nil {
		log.Fatal(err)
	}
	cloud := faultyCloud{kwok.NewCloudProvider(ctx, api, instanceTypes), api, instanceTypes}
	// NodeOverlays are off, so the same provider serves as the one with overlays and the one without.
	all := controllers.NewControllers(ctx, karpenter.Manager, karpenter.Clock, api, karpenter.EventRecorder,
		cloud, cloud, state.NewCluster(karpenter.Clock, api, cloud), karpenter.InstanceTypeStore)
	karpenter.WithControllers(ctx, all...).Start(ctx)
}
