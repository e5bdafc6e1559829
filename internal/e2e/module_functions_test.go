package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/txtar"
)

// callVariants returns a call, and the same with each argument in turn null, sensitive and unknown.
func callVariants(t *testing.T, call string) (known, unknown []string) {
	parsed, diagnostics := hclsyntax.ParseExpression([]byte(call), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		t.Fatal(call, diagnostics)
	}
	known = []string{call}
	x, ok := parsed.(*hclsyntax.FunctionCallExpr)
	for i := 0; ok && i < len(x.Args); i++ {
		where := x.Args[i].Range()
		with := func(form string) string {
			return call[:where.Start.Byte] + strings.ReplaceAll(form, "X", string(where.SliceBytes([]byte(call)))) + call[where.End.Byte:]
		}
		known = append(known, with("null"), with("(true ? null : X)"), with("sensitive(X)"))
		unknown = append(unknown, with("tolist([X])[local.zero]"), with("[X][local.zero]"))
	}
	return known, unknown
}

// functionsModule has an entry of a terraform_data for each call with known arguments, since a state keeps the type
// and the sensitivity of that. It has an output for each call with an unknown one, unless the call fails anyway.
func functionsModule(t *testing.T, calls []string) (text string, waiting []string) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	sealed, err := rsa.EncryptPKCS1v15(rand.Reader, &key.PublicKey, []byte("opened")) //nolint:staticcheck // it is what rsadecrypt opens
	must(t, err)
	text = fmt.Sprintf(`
terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}
resource "terraform_data" "zero" { input = 0 }
locals {
  zero   = terraform_data.zero.output
  key    = %q
  sealed = %q
}
`, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), base64.StdEncoding.EncodeToString(sealed))
	var entries []string
	for _, call := range calls {
		call, fails := strings.CutPrefix(call, "! ")
		known, unknown := callVariants(t, call)
		for _, variant := range known {
			label := strings.NewReplacer("${", "$${", "%{", "%%{").Replace(quote(variant))
			entries = append(entries, fmt.Sprintf("%s = try([%s], %q)\n", label, variant, "fails"))
		}
		for i := 0; i < len(unknown) && !fails; i++ {
			text += fmt.Sprintf("output \"o%d\" {\nsensitive = true\nvalue = %s\n}\n", len(waiting), unknown[i])
			waiting = append(waiting, unknown[i])
		}
	}
	return text + "resource \"terraform_data\" \"results\" {\ntriggers_replace = {\n" + strings.Join(entries, "") + "}\n}\n", waiting
}

// resultsIn gives the value, the type and the sensitive places of each call.
func resultsIn(t *testing.T, state, prefix string) map[string][3]any {
	s := readState(t, state, prefix)
	all := s.objects["terraform_data.results"]["triggers_replace"].(map[string]any)
	results := map[string][3]any{}
	for call, value := range all["value"].(map[string]any) {
		sensitive := slices.ContainsFunc(s.sensitive["terraform_data.results"], func(path string) bool {
			return strings.Contains(path, `"value":`+strings.Join(strings.Fields(quote(call)), "")+"}")
		})
		results[call] = [3]any{quote(value), quote(all["type"].([]any)[1].(map[string]any)[call]), sensitive}
	}
	return results
}

func TestFunctionsAgreeWithTofu(t *testing.T) {
	t.Parallel()
	var calls []string
	for line := range strings.Lines(readText(t, "testdata/functions.txt")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			calls = append(calls, line)
		}
	}
	text, waiting := functionsModule(t, calls)
	w := newTwins(t, &txtar.Archive{Files: []txtar.File{
		{Name: "main.tf", Data: []byte(text)}, {Name: "a.txt", Data: []byte("héllo\n")}, {Name: "page.tftpl", Data: []byte("${a}:%{ for x in b }${x}%{ endfor }")},
	}})
	g := w.serving()

	var known struct {
		Signatures map[string]any `json:"function_signatures"`
	}
	must(t, json.Unmarshal([]byte(w.workspace.tofu("metadata functions", "-json")), &known))
	for name := range known.Signatures {
		called := func(call string) bool { return strings.Contains(call, strings.TrimPrefix(name, "core::")+"(") }
		onlyFails := slices.Contains([]string{"list", "map"}, strings.TrimPrefix(name, "core::"))
		if !onlyFails && !slices.ContainsFunc(calls, called) {
			t.Errorf("%s is not compared", name)
		}
	}

	w.workspace.tofu("plan", "-out=plan")
	var plan struct {
		Outputs map[string]struct {
			Unknown json.RawMessage `json:"after_unknown"`
		} `json:"output_changes"`
	}
	must(t, json.Unmarshal([]byte(w.workspace.tofu("show", "-json", "plan")), &plan))
	unknown := g.put(twinPath+"?dry_run=true", bodyOf("{}")).is(200).each("/change/unknown", "")
	w.workspace.tofu("apply", "plan")
	theirs, ours := readState(t, w.workspace.read("terraform.tfstate"), "").outputs, outputsOf(g.put(twinPath+"?reveal=true", bodyOf("{}")).is(201))
	for i, call := range waiting {
		name := fmt.Sprint("o", i)
		if waits := strings.Contains(string(plan.Outputs[name].Unknown), "true"); waits != slices.Contains(unknown, "/"+name) {
			t.Errorf("%s: only one plan knows it; is it tofu's? %v", call, !waits)
		}
		if !cmp.Equal(theirs[name], ours[name]) {
			t.Errorf("%s: tofu gives %v, and the gateway %v", call, theirs[name], ours[name])
		}
	}
	results := resultsIn(t, g.get(twinPath+"/tfstate").is(200).body, "module.it_one.")
	for call, want := range resultsIn(t, w.workspace.read("terraform.tfstate"), "") {
		// tofu cannot render a string whose variables are sensitive as a whole.
		if strings.HasPrefix(call, "templatestring") && strings.Contains(call, "sensitive({") {
			want = [3]any{results[call][0], results[call][1], true}
		}
		if results[call] != want {
			t.Errorf("%s: tofu gives %v, and the gateway %v", call, want, results[call])
		}
	}
}
