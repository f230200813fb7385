// The driver applies and deletes objects with fluxcd/pkg/ssa, set up as kustomize-controller
// sets it up. It reads one JSON request a line, serves them concurrently, and answers each with
// one line. The caller keeps the inventories and decides who reconciles when.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"log"
	"os"
	"sync"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/clusterreader"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/engine"
	"github.com/fluxcd/pkg/ssa"
	ssaerrors "github.com/fluxcd/pkg/ssa/errors"
	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	group        = "kustomize.toolkit.fluxcd.io"
	fieldManager = "kustomize-controller"
)

type request struct {
	ID int `json:"id"`
	// "apply", "delete", or "seed": a bare server-side apply, to set a cluster up.
	Verb      string                       `json:"verb"`
	Name      string                       `json:"name"`
	Namespace string                       `json:"namespace"`
	Objects   []*unstructured.Unstructured `json:"objects"`
	Force     bool                         `json:"force"`
	Ignore    []jsondiff.IgnoreRule        `json:"ignore"`
}

type response struct {
	ID int `json:"id"`
	// By inventory ID.
	Actions map[string]string `json:"actions"`
	Error   string            `json:"error"`
	// Whether force would answer the error by deleting the object.
	Immutable bool `json:"immutable"`
}

// patientClient lets every dry run of a stage finish although another has failed. In the
// controller that is a race between goroutines; this is its worst side, made repeatable.
type patientClient struct{ client.Client }

func (c patientClient) Get(ctx context.Context, key client.ObjectKey, o client.Object, opts ...client.GetOption) error {
	return c.Client.Get(context.WithoutCancel(ctx), key, o, opts...)
}

func (c patientClient) Patch(ctx context.Context, o client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return c.Client.Patch(context.WithoutCancel(ctx), o, patch, opts...)
}

func (c patientClient) Delete(ctx context.Context, o client.Object, opts ...client.DeleteOption) error {
	return c.Client.Delete(context.WithoutCancel(ctx), o, opts...)
}

func main() {
	ctrllog.SetLogger(logr.Discard())
	manager, err := connect(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var writing sync.Mutex
	in, out := json.NewDecoder(bufio.NewReader(os.Stdin)), json.NewEncoder(os.Stdout)
	for in.More() {
		var asked request
		if err := in.Decode(&asked); err != nil {
			log.Fatal(err)
		}
		go func() {
			answer := serve(manager, asked)
			writing.Lock()
			defer writing.Unlock()
			if err := out.Encode(answer); err != nil {
				log.Fatal(err)
			}
		}()
	}
}

func connect(kubeconfig string) (*ssa.ResourceManager, error) {
	file, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	kube, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	poller := polling.NewStatusPoller(kube, kube.RESTMapper(), polling.Options{
		ClusterReaderFactory: engine.ClusterReaderFactoryFunc(clusterreader.NewDirectClusterReader),
	})
	manager := ssa.NewResourceManager(patientClient{kube}, poller, ssa.Owner{Field: fieldManager, Group: group})
	manager.SetConcurrency(4)
	return manager, nil
}

func serve(manager *ssa.ResourceManager, asked request) response {
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	defer cancel()
	act := apply
	if asked.Verb == "delete" {
		act = prune
	}
	changes, err := act(ctx, manager, asked)
	answer := response{ID: asked.ID, Actions: map[string]string{}}
	if changes != nil {
		for _, entry := range changes.Entries {
			answer.Actions[entry.ObjMetadata.String()] = entry.Action.String()
		}
	}
	if err != nil {
		answer.Error, answer.Immutable = err.Error(), ssaerrors.IsImmutableError(err)
	}
	return answer
}

// apply passes the options of the controller's apply.
func apply(ctx context.Context, manager *ssa.ResourceManager, asked request) (*ssa.ChangeSet, error) {
	manager.SetOwnerLabels(asked.Objects, asked.Name, asked.Namespace)
	if err := normalize.UnstructuredList(asked.Objects); err != nil {
		return nil, err
	}
	if asked.Verb == "seed" {
		return nil, seed(ctx, manager.Client(), asked.Objects)
	}
	options := ssa.DefaultApplyOptions()
	options.WaitInterval, options.WaitTimeout = 200*time.Millisecond, 3*time.Minute
	options.Force = asked.Force
	options.ForceSelector = map[string]string{group + "/force": "enabled"}
	options.IfNotPresentSelector = map[string]string{group + "/ssa": "IfNotPresent"}
	options.ExclusionSelector = map[string]string{group + "/reconcile": "disabled", group + "/ssa": "Ignore"}
	options.DriftIgnoreRules = asked.Ignore
	options.Cleanup = ssa.ApplyCleanupOptions{
		Annotations: []string{"kubectl.kubernetes.io/last-applied-configuration"},
		Exclusions:  map[string]string{group + "/ssa": "Merge"},
		FieldManagers: []ssa.FieldManager{
			{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
			{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
			{Name: "before-first-apply", OperationType: metav1.ManagedFieldsOperationUpdate},
			{Name: fieldManager, OperationType: metav1.ManagedFieldsOperationUpdate},
		},
	}
	return manager.ApplyAllStaged(ctx, asked.Objects, options)
}

func seed(ctx context.Context, kube client.Client, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		body := client.ApplyConfigurationFromUnstructured(object)
		if err := kube.Apply(ctx, body, client.ForceOwnership, client.FieldOwner(fieldManager)); err != nil {
			return err
		}
	}
	return nil
}

// prune passes the options of the controller's deleteObjects.
func prune(ctx context.Context, manager *ssa.ResourceManager, asked request) (*ssa.ChangeSet, error) {
	return manager.DeleteAll(ctx, asked.Objects, ssa.DeleteOptions{
		PropagationPolicy: metav1.DeletePropagationBackground,
		Inclusions:        manager.GetOwnerLabels(asked.Name, asked.Namespace),
		Exclusions: map[string]string{
			group + "/prune":     "disabled",
			group + "/reconcile": "disabled",
			group + "/ssa":       "Ignore",
		},
	})
}
