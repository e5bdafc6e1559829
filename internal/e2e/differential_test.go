package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/testenv"
)

// TestTheGatewayAgreesWithTheCLI sends the same changes through `tofu apply` and the gateway. After
// each round, both must have chosen the same action for each resource and hold the same state.
func TestTheGatewayAgreesWithTheCLI(t *testing.T) {
	t.Parallel()
	db, vault, api, dir := newAdminDatabase(t), testenv.Vault(t), newJSONStore(t), t.TempDir()
	providers := differentialProviders(db, vault, api)
	g := servePlain(t, differentialConfig(providers))
	key := quote(g.post("pki/resources/tls_private_key?reveal=true", `{"spec": {"algorithm": "ED25519"}}`).is(201).text("/state/private_key_pem"))
	cli := newOracle(t, providers)
	ours, theirs := uniqueIdentifier(), uniqueIdentifier()

	var differences []string
	details, seen := "", map[string]bool{}
	for round := range differentialRounds + 1 {
		specs := func(side string) map[string]string {
			if round == 0 {
				db.exec(`CREATE SCHEMA ` + side + `_tables CREATE TABLE first ()`)
			}
			if round == 2 { // both find these changed behind their backs
				must(t, os.Remove(filepath.Join(dir, side+".txt")))
				db.exec(`CREATE TABLE ` + side + `_tables.second ()`)
				db.exec(`ALTER ROLE ` + side + ` CONNECTION LIMIT 9`)
				api.documents.Store("/"+side+"/1", `{"id":"1","size":"edited"}`)
			}
			return specsOf(round, strings.NewReplacer("SIDE", side, "DIR", dir, "DATABASE", db.conn.Config().Database, "KEY", key))
		}
		want, got := cli.apply(specs(theirs)), applyThroughGateway(g.client, specs(ours))
		for i, trial := range trials {
			a, b := want[trialAddress(i)], got[trialAddress(i)]
			if seen[a.action] = true; a.action != b.action {
				differences = append(differences, fmt.Sprintf("round %d, %s: %s, not %s", round, trial.typeName, b.action, a.action))
			}
			if diff := cmp.Diff(trial.comparable(t, a.state, theirs), trial.comparable(t, b.state, ours)); diff != "" {
				differences = append(differences, fmt.Sprintf("round %d, %s: another state", round, trial.typeName))
				details += fmt.Sprintf("round %d, %s (-tofu +gateway):\n%s", round, trialAddress(i), diff)
			}
		}
	}
	controls := []string{"round 0, random_pet: another state", "round 3, time_sleep: replace, not update"}
	if diff := cmp.Diff(controls, differences); diff != "" {
		t.Errorf("the two must differ in the controls alone:\n%s\n%s", diff, details)
	}
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, []string{"create", "delete", "none", "replace", "update"}) {
		t.Errorf("the trials lead only to %q", got)
	}
}

func differentialProviders(db adminDatabase, vault *testenv.VaultServer, api *jsonStore) map[string]string {
	return map[string]string{
		"random": "{}", "null": "{}", "time": "{}", "local": "{}", "tls": "{}", "test": "{}",
		"postgresql": db.providerConfig(), "restapi": api.providerConfig(), "vault": vaultProviderConfig(vault),
	}
}

func vaultProviderConfig(vault *testenv.VaultServer) string {
	return quote(map[string]any{"address": vault.Address, "token": vault.Token, "skip_child_token": true})
}

func differentialConfig(providers map[string]string) string {
	rules := map[string]string{
		"time":   `, time_sleep: {attributes: {create_duration: {immutable: "it is a control"}}}`,
		"random": `, random_pet: {attributes: {length: {default: 3}}}`,
	}
	lines := []string{"providers:"}
	for name, settings := range providers {
		origin := `path: "${env.TEST_PROVIDER}"`
		if name != "test" {
			origin = "source: " + testenv.Source(name)
		}
		lines = append(lines, fmt.Sprintf(`  %q: {%s, config: %s, resources: {"*": {}%s}}`, name, origin, settings, rules[name]))
	}
	return strings.Join(lines, "\n")
}

func trialAddress(i int) string { return fmt.Sprintf("%s.trial%d", trials[i].typeName, i) }

// specsOf gives a round's specs by address. After the last round there are none.
func specsOf(round int, fill *strings.Replacer) map[string]string {
	specs := map[string]string{}
	for i := 0; i < len(trials) && round < differentialRounds; i++ {
		for _, spec := range trials[i].specs[:round+1] {
			if spec != "" {
				specs[trialAddress(i)] = fill.Replace(spec)
			}
		}
	}
	return specs
}

// A verdict is what one side did with one resource in a round.
type verdict struct {
	action string
	state  []byte // nil after a delete
}

// dynamicTypes have attributes whose values a state file holds together with their types.
var dynamicTypes = []string{"test_dynamic", "kubernetes_manifest"}

// comparable is a state without what rightly differs between the sides.
func (trial trial) comparable(t *testing.T, state []byte, side string) (attributes map[string]any) {
	if state == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(state, []byte(side), []byte("SIDE"))))
	decoder.UseNumber()
	must(t, decoder.Decode(&attributes))
	for name, value := range attributes {
		wrapper, _ := value.(map[string]any)
		switch {
		case value == nil: // the gateway does not even name a write-only attribute
			delete(attributes, name)
		case slices.Contains(dynamicTypes, trial.typeName) && wrapper["type"] != nil:
			attributes[name] = wrapper["value"]
		}
	}
	dropWriteOnly(attributes)
	for path := range strings.FieldsSeq(trial.generated) {
		maskGenerated(attributes, path)
	}
	return attributes
}

// dropWriteOnly removes the null write-only attributes of nested blocks, which providers name with _wo.
func dropWriteOnly(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropWriteOnly(item)
		}
	case map[string]any:
		for name, nested := range value {
			if nested == nil && strings.HasSuffix(name, "_wo") {
				delete(value, name)
			}
			dropWriteOnly(nested)
		}
	}
}

// maskGenerated overwrites what is set at a path such as metadata.uid, in every item of a list on the way.
func maskGenerated(value any, path string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			maskGenerated(item, path)
		}
	case map[string]any:
		if name, rest, nested := strings.Cut(path, "."); nested {
			maskGenerated(value[name], rest)
		} else if value[name] != nil {
			value[name] = "generated"
		}
	}
}

func applyThroughGateway(c *client, specs map[string]string) map[string]verdict {
	c.t.Helper()
	verdicts := map[string]verdict{}
	for i := range trials {
		verdicts[trialAddress(i)] = writeThroughGateway(c, trialAddress(i), specs[trialAddress(i)])
	}
	return verdicts
}

// writeThroughGateway puts a spec, or deletes if that is "". It takes a put's action from the provider calls
// in the journal, and requires a dry run to have foretold it.
func writeThroughGateway(c *client, address, spec string) verdict {
	c.t.Helper()
	at := "acme/resources/" + strings.Replace(address, ".", "/", 1) + "?reveal=true&allow_replace=true&allow_data_loss=true"
	if spec == "" {
		c.delete(at).is(204)
		return verdict{action: "delete"}
	}
	body := `{"labels": {"write": "` + uniqueIdentifier() + `"}, "spec": ` + spec + `}` // so that each has an operation
	rehearsal := c.put(at+"&dry_run=true", body).is(200)
	written := c.put(at, body).has("/status", "ready")
	action := "none"
	if operation := c.get("acme/operations/" + written.text("/operation")).is(200); operation.at("/progress/steps") != nil {
		action = strings.Replace(strings.Join(operation.each("/progress/steps", "/action"), " "), "delete create", "replace", 1)
	}
	rehearsal.has("/change/action", action)
	return verdict{action, written.at("/state").AppendJSON(nil)}
}

// resourceBlocks declares specs, which are by address, in the CLI's JSON syntax.
func resourceBlocks(specs map[string]string) map[string][]any {
	blocks := map[string][]any{}
	for address, spec := range specs {
		typeName, name, _ := strings.Cut(address, ".")
		blocks["resource"] = append(blocks["resource"], map[string]any{typeName: map[string]any{name: json.RawMessage(spec)}})
	}
	return blocks
}

func (o oracle) apply(specs map[string]string) map[string]verdict {
	o.t.Helper()
	o.write("main.tf.json", quote(resourceBlocks(specs)))
	return o.verdicts(o.mustRun("apply", "-auto-approve"))
}

// verdicts takes the actions from the events of an apply, and the states from the file that it left.
func (o oracle) verdicts(events []oracleEvent) map[string]verdict {
	t := o.t
	t.Helper()
	verdicts := map[string]verdict{}
	for _, event := range events {
		if event.Type == "planned_change" {
			verdicts[event.Change.Resource.Addr] = verdict{action: event.Change.Action}
		}
	}

	var state struct {
		Resources []struct {
			Type, Name string
			Instances  []struct{ Attributes json.RawMessage }
		}
	}
	text, err := os.ReadFile(filepath.Join(o.dir, "terraform.tfstate"))
	must(t, err)
	must(t, json.Unmarshal(text, &state))
	for _, r := range state.Resources {
		address := r.Type + "." + r.Name
		v, planned := verdicts[address]
		if !planned {
			v.action = "none"
		}
		verdicts[address] = verdict{v.action, r.Instances[0].Attributes}
	}
	return verdicts
}
