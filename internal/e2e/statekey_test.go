package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

const (
	passwordsOnly  = "providers: {random: {source: hashicorp/random, resources: {random_password: {}}}}\n"
	sealedPassword = "acme/resources/random_password/db"
)

// printsAndExits runs a command on the site's config, and checks its exit code and its output.
func (s *site) printsAndExits(code int, command string, texts ...string) {
	s.t.Helper()
	args := strings.Fields(command)
	if !slices.Contains(args, "--config") {
		args = append(args, "--config", s.config)
	}
	output, got := s.run(args...)
	for _, text := range texts {
		if got != code || !strings.Contains(output, text) {
			s.t.Fatalf("want `%s` to exit with %d and say %q, not %d:\n%s", command, code, text, got, output)
		}
	}
}

func TestRekeyingBetweenFilesAndTransit(t *testing.T) {
	t.Parallel()
	vault := testenv.Vault(t)
	vault.Write(t, "sys/mounts/transit", map[string]any{"type": "transit"})
	vault.Write(t, "sys/policies/acl/state", map[string]any{"policy": `
		path "transit/encrypt/*" { capabilities = ["update"] }
		path "transit/decrypt/*" { capabilities = ["update"] }`})
	token := vault.Write(t, "auth/token/create", map[string]any{"policies": []string{"state"}})["client_token"].(string)

	// rotate takes a store through the settings in turn, beside a gateway that started with the first.
	rotate := func(t *testing.T, url string, settings ...[2]string) {
		s := newSite(t, "")
		s.write("token", token)
		s.write("a.key", newKey())
		s.write("b.key", newKey())
		use := func(keys ...string) {
			s.configure(fmt.Sprintf("%svault: {address: %q, auth: {token_file: token}}\nstore: {%s}\n", passwordsOnly, vault.Address, url+strings.Join(keys, ", ")))
		}
		use(settings[0][0])
		g := s.serve()
		password := g.put(sealedPassword+"?reveal=true", `{"spec": {"length": 20}}`).is(201).text("/state/result")
		for i, next := range settings[1:] {
			use(next[0])
			s.printsAndExits(1, "store rekey", "no configured key opens the store")
			use(next[0], settings[i][1])
			s.printsAndExits(0, "store rekey", "the store now opens with the current key alone")
			g.patch(sealedPassword, fmt.Sprintf(`{"labels": {"round": "%d"}}`, i)).is(200)
		}
		g.stop()
		use(settings[0][0])
		s.printsAndExits(1, "serve --listen 127.0.0.1:0", "no configured key opens the store")
		use(settings[len(settings)-1][0])
		s.serve().get(sealedPassword+"?reveal=true").has("/state/result", password).has("/revision", len(settings))
	}
	// Each key as the current one, and as an old one.
	file := func(name string) [2]string { return [2]string{"key_file: " + name, "old_key_files: [" + name + "]"} }
	transit := func(name string) [2]string {
		vault.Write(t, "transit/keys/"+name, map[string]any{})
		return [2]string{"vault_transit: transit/" + name, "old_vault_transit: transit/" + name}
	}
	one, two := transit("one"), transit("two")
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		rotate(t, "", [2]string{"", "old_key_files: [.tofugate/state.key]"}, file("a.key"), one)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		rotate(t, fmt.Sprintf("url: %q, ", testenv.Postgres(t)), one, two, file("a.key"), file("b.key"))
	})
	t.Run("a rotation inside Vault", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, fmt.Sprintf("%svault: {address: %q, auth: {token_file: token}}\nstore: {%s}\n", passwordsOnly, vault.Address, transit("rotated")[0]))
		s.write("token", token)
		g := s.serve()
		g.put(sealedPassword, `{"spec": {"length": 20}}`).is(201)
		vault.Write(t, "transit/keys/rotated/rotate", map[string]any{})
		s.printsAndExits(0, "store rekey", "current key alone")
		vault.Write(t, "transit/keys/rotated/config", map[string]any{"min_decryption_version": 2})
		g.restart().get(sealedPassword).is(200)
	})
}

func TestCheckListsWhatAConfigWouldStrand(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		config := func(regions, types string) string {
			return store + fmt.Sprintf("providers: {random: {source: hashicorp/random, regions: [%s], resources: {%s}}}\n", regions, types)
		}
		s := newSite(t, config("eu, us", "random_pet, random_uuid"))
		s.printsAndExits(1, "check --store", "store") // there is none yet
		g := s.serve()
		g.put("acme/resources/random_pet/near", `{"spec": {}}`).is(201)
		g.put("acme/resources/random_pet/far", `{"region": "us", "spec": {}}`).is(201)
		g.put("zeta/resources/random_uuid/id", `{"spec": {}}`).is(201)
		s.printsAndExits(0, "check --store", "is valid")

		s.write("next.yaml", "version: 1\n"+config("eu", "random_pet")) // the gateway would reload its own
		s.printsAndExits(1, "check --store --config next.yaml", "acme/random_pet/far: the region us is no longer served",
			"zeta/random_uuid/id: the type random_uuid is no longer served", "would strand: 2")
		g.delete("zeta/resources/random_uuid/id").is(204)
	})
}

// Each case takes the steps of docs/running.md, with a write in flight.
func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	// backUp returns the site that is to serve from the copy.
	test := func(t *testing.T, store string, backUp func(original *site, providers string) *site) {
		b := backend.New(t, backend.Options{})
		providers := fmt.Sprintf(`
providers:
  test:
    path: ${env.TEST_PROVIDER}
    config: {url: %q}
    resources: {test_object: {import_id: "name:${spec.name}"}}
`, b.URL)
		g := serve(t, store+providers)
		kept, flying, late := newSandbox(g.client, b, "kept"), newSandbox(g.client, b, "flying"), newSandbox(g.client, b, "late")
		body := `{"labels": {"team": "sre"}, "spec": {"name": "kept", "secret": "hunter2"}}`
		first := g.withKey("k").put(kept.object, body).is(201)
		stall := b.Inject(backend.Fault{Method: "POST", AfterCommit: true, Stall: true})
		inFlight := g.later("PUT", flying.object, flying.spec())
		<-stall.Arrived

		restored := backUp(g.site, providers)
		stall.Release()
		inFlight().is(201)
		id := g.put(late.object, late.spec()).is(201).text("/id")
		g.stop()

		restored.printsAndExits(0, "check --store", "is valid")
		g = restored.serve()
		g.get(kept.resources+"test_object?label=team=sre&reveal=true").has("/items/0/state/secret", "hunter2")
		g.withKey("k").put(kept.object, body).replays(first)
		g.delete(kept.object).is(204)
		eventually(t, "the write in flight is settled", func() bool { return g.get(flying.object).text("/status") == "ready" })
		g.get(late.object).fails(404, "not_found")
		g.put(late.object, `{"import_id": `+quote(id)+`}`).is(201)
		kept.stored(0)
		flying.stored(1)
	}

	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, "", func(original *site, providers string) *site {
			original.printsAndExits(0, "store backup backup.db", "wrote backup.db")
			original.printsAndExits(1, "store backup backup.db", "file exists")
			restored := newSite(t, providers)
			for from, to := range map[string]string{"backup.db": "tofugate.db", ".tofugate/state.key": "state.key"} {
				data, err := os.ReadFile(filepath.Join(original.dir, from))
				must(t, err)
				restored.write(filepath.Join(".tofugate", to), string(data))
			}
			return restored
		})
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		from, to := testenv.Postgres(t), testenv.Postgres(t)
		store, dump := postgresStore(t, from), filepath.Join(t.TempDir(), "backup.dump")
		test(t, store, func(original *site, providers string) *site {
			original.printsAndExits(1, "store backup backup.db", "pg_dump")
			for _, args := range [][]string{
				{"pg_dump", "--format=custom", "--file=" + dump, from},
				{"pg_restore", "--no-owner", "--single-transaction", "--dbname=" + to, dump},
			} {
				if output, err := exec.Command(testenv.Tool(t, args[0]), args[1:]...).CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", args[0], err, output)
				}
			}
			return newSite(t, strings.Replace(store, from, to, 1)+providers)
		})
	})
}

// The first release's stores have every kind of row, interrupted writes, and outcomes in the spool.
func TestRotatingTheDataKeyOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	const rotate = "store rekey --rotate-data-key"
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			u := openFixture(t, filepath.Join(releasesDir, "first", database), binary(t), func(s *site) {
				s.printsAndExits(0, rotate, "sealed under a new data key")
			})
			u.gateway.site.printsAndExits(1, rotate, map[string]string{"sqlite": "a gateway is serving", "postgres": "gateways are running"}[database])
			u.requireSameReads()
			u.requireSettled()
			u.requireReplays()
			u.requireClaimsAndEdges()
			u.applyPlans()
			u.runFleet()
		})
	}
}
