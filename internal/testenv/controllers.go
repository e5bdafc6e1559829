package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// Token returns the bearer token of the cluster's administrator.
func (c *Cluster) Token() string { return c.adminToken }

const kubeconfig = `
apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
`

// StartControllers runs the controllers that a client waits for when it makes or deletes an object: those that
// fill in a quota, give a namespace its service account, and lift finalizers. None of them makes a pod.
func (c *Cluster) StartControllers(t testing.TB) {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "kubeconfig"), fmt.Appendf(nil, kubeconfig, c.URL, c.CAFile, c.adminToken), 0o600))
	cmd := serverCommand(dir, Tool(t, "kube-controller-manager"), "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false",
		"--controllers=namespace,garbagecollector,resourcequota,serviceaccount,pv-protection,pvc-protection,persistentvolume-binder",
		"--flex-volume-plugin-dir="+dir)
	p, err := startProcess(cmd, syscall.SIGKILL, func(context.Context) error {
		return serverCommand(dir, c.kubectl, "--kubeconfig=kubeconfig", "get", "serviceaccount/default").Run()
	})
	check(t, err)
	t.Cleanup(p.stop)
}
