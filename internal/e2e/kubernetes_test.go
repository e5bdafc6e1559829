package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/testenv"
)

// kubelet does for a pod what a node would, since the cluster has none: it asks for the pod's tokens.
type kubelet struct {
	t       *testing.T
	cluster *testenv.Cluster
}

func (k kubelet) get(namespace, object string) *doc.Node {
	k.t.Helper()
	tree, err := doc.Parse([]byte(k.cluster.Kubectl(k.t, "", "get", "-n", namespace, object, "-o", "json")), doc.JSON)
	must(k.t, err)
	return tree
}

// token makes the TokenRequest for the first token that a pod's volumes project, bound to that pod.
func (k kubelet) token(pod *doc.Node) string {
	k.t.Helper()
	for _, volume := range pod.At("/spec/volumes").Items {
		wanted := volume.At("/projected/sources/0/serviceAccountToken")
		if wanted == nil {
			continue
		}
		args := []string{
			"create", "token", pod.At("/spec/serviceAccountName").Text, "-n", pod.At("/metadata/namespace").Text,
			"--bound-object-kind=Pod", "--bound-object-name=" + pod.At("/metadata/name").Text,
			"--duration=" + wanted.Get("expirationSeconds").Text + "s",
		}
		if audience := wanted.Get("audience"); audience != nil {
			args = append(args, "--audience="+audience.Text)
		}
		return k.cluster.Kubectl(k.t, "", args...)
	}
	k.t.Fatal("the pod projects no token")
	return ""
}

// replica makes the first pod of the gateway's StatefulSet, as its controller would.
func (k kubelet) replica() *doc.Node {
	k.t.Helper()
	spec := k.cluster.Kubectl(k.t, "", "get", "-n", "tofugate", "statefulset/tofugate", "-o", "jsonpath={.spec.template.spec}")
	spec = replaced(k.t, spec, `"volumes":[`, `"volumes":[{"name":"data","persistentVolumeClaim":{"claimName":"data-tofugate-0"}},`)
	k.cluster.Kubectl(k.t, `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"tofugate-0"},"spec":`+spec+`}`, "create", "-n", "tofugate", "-f", "-")
	return k.get("tofugate", "pod/tofugate-0")
}

// replaced is strings.ReplaceAll for a text that must be there.
func replaced(t *testing.T, text, old, with string) string {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("no %q in %s", old, text)
	}
	return strings.ReplaceAll(text, old, with)
}

// exampleAuthSite has the example's auth section, and the test provider for its roles. Only the API
// server's address and the service account's directory differ from those in a pod.
func exampleAuthSite(t *testing.T, cluster *testenv.Cluster, replica *doc.Node) *site {
	_, section, _ := strings.Cut(readCheckout(t, "examples/kubernetes/tofugate.yaml"), "\nauth:\n")
	section, _, _ = strings.Cut(section, "\nproviders:\n")
	mounts := replica.At("/spec/containers/0/volumeMounts").Items
	section = replaced(t, section, mounts[len(mounts)-1].Get("mountPath").Text, "account") // the one that admission has added
	section = replaced(t, section, "https://kubernetes.default.svc/", cluster.URL+"/")

	discovery, err := doc.Parse([]byte(cluster.Kubectl(t, "", "get", "--raw", "/.well-known/openid-configuration")), doc.JSON)
	must(t, err)
	s := teamsSite(t, "kubernetes", "CLUSTER_ISSUER="+discovery.Get("issuer").Text)
	s.configure("auth:\n" + section + tenantProvider("resources: {test_dynamic: {as: role}}"))
	return s
}

// runCaller runs the command of the example's pod, with its token where its environment says.
func runCaller(s *site, pod *doc.Node, token, gatewayURL string) {
	s.t.Helper()
	container := pod.At("/spec/containers/0")
	s.write(filepath.Join(container.At("/volumeMounts/0/mountPath").Text, pod.At("/spec/volumes/0/projected/sources/0/serviceAccountToken/path").Text), token)
	outside := strings.NewReplacer("/var/run/", s.dir+"/var/run/", "http://tofugate.tofugate.svc", gatewayURL)
	inPod := *s
	inPod.env = nil
	for _, variable := range container.Get("env").Items {
		inPod.env = append(inPod.env, variable.Get("name").Text+"="+outside.Replace(variable.Get("value").Text))
	}
	if !strings.Contains(strings.Join(inPod.env, " "), gatewayURL) {
		s.t.Fatalf("the pod would call another server: %q", inPod.env)
	}
	runInSite(&inPod, container.At("/command/0").Text, container.At("/command/1").Text, container.At("/command/2").Text)
}

func TestPodsCallWithTheirServiceAccountTokens(t *testing.T) {
	t.Parallel()
	cluster := testenv.Kubernetes(t)
	node := kubelet{t, cluster}
	example, err := filepath.Abs("../../examples/kubernetes")
	must(t, err)
	cluster.Kubectl(t, "", "create", "namespace", "tofugate")
	cluster.Kubectl(t, "", "apply", "-k", example)
	manifest := readCheckout(t, "examples/kubernetes/caller.yaml")
	cluster.Kubectl(t, manifest, "apply", "-f", "-")
	caller, replica := node.get("acme", "pod/caller"), node.replica()
	token := node.token(caller)

	s := exampleAuthSite(t, cluster, replica)
	requireRefusal(s, []string{"serve", "--config", s.config, "--listen", "127.0.0.1:0"}, "ca_file: open ", "account/ca.crt")
	ca, err := os.ReadFile(cluster.CAFile)
	must(t, err)
	s.write("account/ca.crt", string(ca))
	s.write("account/token", "a-token-that-has-run-out")
	g := s.serve()
	const role = "acme/resources/role/app"
	g.as(token).get(role).fails(503, "unavailable") // the API server refuses its keys to that token
	g.as(acmeToken).get(role).fails(404, "not_found")

	ownToken := node.token(replica)
	s.write("account/token", ownToken)
	const subject = "cluster:system:serviceaccount:acme:deployer"
	g.as(token).get("/v1/whoami").is(200).has("/subject", subject).has("/groups", []string{"cluster:acme"})
	runCaller(s, caller, token, g.url)
	g.as(token).get("acme/operations").is(200).lists("/items", "/caller", subject)
	g.as(token).get("globex/resources/role/app").fails(403, "forbidden")

	// variant starts another pod from the example's manifest, and calls as that pod.
	variant := func(namespace, old, with string) *client {
		cluster.Kubectl(t, replaced(t, replaced(t, manifest, old, with), "name: caller", "name: variant"), "apply", "-f", "-")
		defer cluster.Kubectl(t, "", "delete", "-n", namespace, "pod/variant", "--wait=false")
		return g.as(node.token(node.get(namespace, "pod/variant")))
	}
	neighbour := variant("acme", "deployer", "dashboard")
	neighbour.get(role).is(200)
	neighbour.delete(role).fails(403, "forbidden")
	stranger := variant("globex", ": acme", ": globex")
	stranger.get("/v1/whoami").is(200).has("/subject", "cluster:system:serviceaccount:globex:deployer")
	stranger.get(role).fails(403, "forbidden")
	stranger.delete(role).fails(403, "forbidden")
	variant("acme", "audience: tofugate", "audience: vault").get(role).fails(401, "unauthenticated").says("not for the audience")
	g.as(ownToken).get(role).fails(401, "unauthenticated").says("not for the audience") // as every pod has it, for the API server

	if g.stop(); strings.Contains(g.logs(), token) || strings.Contains(g.logs(), ownToken) {
		t.Error("the log holds a token")
	}
}
