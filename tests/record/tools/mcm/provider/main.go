// This program is MCM's own machine controller, with a driver whose VM is a Node that kwok keeps alive.
package main

import (
	"context"
	"encoding/json"
	"log"
	"maps"
	"sync"
	"time"

	"github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/app"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/app/options"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/driver"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/codes"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/status"
	"github.com/spf13/pflag"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

const scheme = "kwok://"

// A behaviour is the providerSpec of a MachineClass.
type behaviour struct {
	// If Code names one of MCM's error codes, every creation fails with it and with Message.
	Code    string `json:"code"`
	Message string `json:"message"`
	// The Node registers this many seconds after the creation, unless NeverJoins is set.
	BootSeconds int  `json:"bootSeconds"`
	NeverJoins  bool `json:"neverJoins"`
	// The deletion of a VM takes this many seconds.
	StopSeconds int `json:"stopSeconds"`
	// The Node registers with these labels.
	Labels map[string]string `json:"labels"`
}

func behaviourOf(class *v1alpha1.MachineClass) (wanted behaviour, err error) {
	if err := json.Unmarshal(class.ProviderSpec.Raw, &wanted); err != nil {
		return wanted, status.Error(codes.InvalidArgument, err.Error())
	}
	return wanted, nil
}

type cloud struct {
	cluster kubernetes.Interface
	// This maps the name of each VM to the name of its class.
	vms sync.Map
}

func (c *cloud) CreateMachine(_ context.Context, request *driver.CreateMachineRequest) (*driver.CreateMachineResponse, error) {
	wanted, err := behaviourOf(request.MachineClass)
	if err != nil {
		return nil, err
	}
	if wanted.Code != "" {
		return nil, status.Error(codes.StringToCode(wanted.Code), wanted.Message)
	}
	name := request.Machine.Name
	if _, exists := c.vms.LoadOrStore(name, request.MachineClass.Name); !exists && !wanted.NeverJoins {
		time.AfterFunc(time.Duration(wanted.BootSeconds)*time.Second, func() { c.join(name, wanted.Labels) })
	}
	return &driver.CreateMachineResponse{ProviderID: scheme + name, NodeName: name}, nil
}

// join registers the Node as a kubelet would, unless the VM was deleted while it booted.
func (c *cloud) join(name string, labels map[string]string) {
	if _, exists := c.vms.Load(name); !exists {
		return
	}
	size := core.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("16Gi"), "pods": resource.MustParse("110")}
	node := &core.Node{
		ObjectMeta: meta.ObjectMeta{Name: name, Labels: map[string]string{core.LabelHostname: name}},
		Spec:       core.NodeSpec{ProviderID: scheme + name},
		Status:     core.NodeStatus{Capacity: size, Allocatable: size},
	}
	maps.Copy(node.Labels, labels)
	if _, err := c.cluster.CoreV1().Nodes().Create(context.Background(), node, meta.CreateOptions{}); err != nil {
		log.Printf("%s could not join: %v", name, err)
	}
}

func (c *cloud) InitializeMachine(context.Context, *driver.InitializeMachineRequest) (*driver.InitializeMachineResponse, error) {
	return nil, status.Error(codes.Unimplemented, "a VM of this cloud needs no initialization")
}

// DeleteMachine leaves the Node alone, because MCM deletes it in a later stage.
func (c *cloud) DeleteMachine(_ context.Context, request *driver.DeleteMachineRequest) (*driver.DeleteMachineResponse, error) {
	wanted, err := behaviourOf(request.MachineClass)
	if err != nil {
		return nil, err
	}
	if _, existed := c.vms.LoadAndDelete(request.Machine.Name); existed {
		time.Sleep(time.Duration(wanted.StopSeconds) * time.Second)
	}
	return &driver.DeleteMachineResponse{}, nil
}

func (c *cloud) GetMachineStatus(_ context.Context, request *driver.GetMachineStatusRequest) (*driver.GetMachineStatusResponse, error) {
	name := request.Machine.Name
	if _, exists := c.vms.Load(name); !exists {
		return nil, status.Error(codes.NotFound, "there is no VM named "+name)
	}
	return &driver.GetMachineStatusResponse{ProviderID: scheme + name, NodeName: name}, nil
}

func (c *cloud) ListMachines(_ context.Context, request *driver.ListMachinesRequest) (*driver.ListMachinesResponse, error) {
	names := map[string]string{}
	for name, class := range c.vms.Range {
		if class == request.MachineClass.Name {
			names[scheme+name.(string)] = name.(string)
		}
	}
	return &driver.ListMachinesResponse{MachineList: names}, nil
}

func (c *cloud) GetVolumeIDs(context.Context, *driver.GetVolumeIDsRequest) (*driver.GetVolumeIDsResponse, error) {
	return &driver.GetVolumeIDsResponse{}, nil
}

func main() {
	server := options.NewMCServer()
	server.AddFlags(pflag.CommandLine)
	pflag.Parse()
	// Without this flag the client would look for a cluster by itself.
	if server.TargetKubeconfig == "" {
		log.Fatal("--target-kubeconfig is required")
	}
	config, err := clientcmd.BuildConfigFromFlags("", server.TargetKubeconfig)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(app.Run(server, &cloud{cluster: kubernetes.NewForConfigOrDie(config)}))
}
