package server_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/tofugate/tofugate/internal/testgateway"
)

func TestANamespaceIsListedForAnyRecordThatTheCallerMayRead(t *testing.T) {
	t.Parallel()
	hash := func(token string) [32]byte { return sha256.Sum256([]byte(token)) }
	g := testgateway.Start(t, testgateway.Config+fmt.Sprintf(`
auth:
  tokens: [{subject: all, sha256: "%x"}, {subject: objects, sha256: "%x"}, {subject: pairs, sha256: "%x"}]
  grants:
    - {subjects: [all], namespaces: ["*"], types: ["*"], allow: [write]}
    - {subjects: [objects], namespaces: ["*"], types: [test_object], allow: [read]}
    - {subjects: [pairs], namespaces: ["*"], types: [pair], allow: [read]}
`, hash("all"), hash("objects"), hash("pairs")))
	for name, kind := range tagged {
		g.Do("PUT", "/v1/namespaces/"+name+"/"+kind.path, fmt.Sprintf(kind.body, "a"), "Authorization", "Bearer all").Is(201)
	}
	for caller, want := range map[string]string{
		"all":     `[{"name":"instance"},{"name":"object"},{"name":"stack"}]`,
		"objects": `[{"name":"object"},{"name":"stack"}]`,
		"pairs":   `[{"name":"instance"}]`,
	} {
		g.Do("GET", "/v1/namespaces", "", "Authorization", "Bearer "+caller).Is(200).Says(want)
	}
}
