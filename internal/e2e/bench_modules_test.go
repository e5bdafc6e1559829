package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/tofugate/tofugate/internal/testenv"
)

const smallModule = `
variable "size" { type = number }
resource "random_pet" "name" {}
resource "random_integer" "port" {
  count = 2
  min   = 1000 * (count.index + 1)
  max   = 1000 * (count.index + 1) + var.size
}
output "addresses" { value = [for port in random_integer.port : "${random_pet.name.id}:${port.result}"] }
`

func benchModules(b bench) {
	b.store = "SQLite"
	s := b.newSite(randomProvider + "blueprints: {small: {module: ./small}}\n")
	s.write("small/main.tf", smallModule)
	g, cli := b.serve(s), reference{newDefaultWorkspace(b, "tofu")}
	defer g.stop()
	cli.write("main.tf", smallModule)
	cli.write("terraform.tfvars", "size = 999")
	cli.tofu("init")
	create := func(caller, _ int) error {
		return g.callers[caller].send(http.MethodPut, benchResources+"small/"+recordName(int(g.made.Add(1))), bodyOf(`{"size": 999}`), http.StatusCreated)
	}
	b.unmeasured(1, b.scale(20), create)
	var own, theirs timing
	for range b.rounds {
		b.measure(&theirs, 1, 1, cli.applyAnew)
		b.measure(&own, 1, b.scale(10), create)
	}
	b.report(figure{
		work: "Create of a module with three resources", measured: own.latency(), reference: "`tofu apply` " + theirs.latency(),
		result: times(theirs.median(), own.median()), target: atLeast(25),
	})
	// These are not the project's, so they are measured only where someone has them.
	if dir := os.Getenv("MODULES"); dir != "" {
		bucket := filepath.Join(dir, "terraform-aws-s3-bucket")
		benchBucket(b, bucket, "A PUT with no change, of the public s3-bucket module with a policy, on moto", "")
		benchBucket(b, bucket, "The same with versioning, whose read the provider pauses in", `, "versioning": {"enabled": true}`)
		benchLoading(b, filepath.Join(dir, "terraform-aws-vpc"))
	}
}

func benchBucket(b bench, dir, work, more string) {
	bucketSpec := `{"bucket": "%s", "attach_deny_insecure_transport_policy": true` + more + `}`
	moto := testenv.Moto(b)
	s := b.newSite("providers:\n" + motoProvider + "blueprints: {bucket: {module: " + quote(dir) + "}}\n")
	giveMotoCredentials(s, "acme", moto)
	g, cli := b.serve(s), reference{newDefaultWorkspace(b, "tofu", motoEnv(moto)...)}
	defer g.stop()
	must(b, os.CopyFS(cli.dir, os.DirFS(dir)))
	cli.write("terraform.tfvars.json", fmt.Sprintf(bucketSpec, "of-tofu"))
	cli.tofu("init")
	cli.tofu("apply", "-auto-approve")
	cli.tofu("apply", "-auto-approve") // the first refresh turns a null output into an empty one
	g.connect(1)
	path, body := benchResources+"bucket/logs", bodyOf(fmt.Sprintf(bucketSpec, "of-the-gateway"))
	must(b, g.callers[0].send(http.MethodPut, path, body, http.StatusCreated))
	must(b, g.callers[0].send(http.MethodPut, path, body, http.StatusOK))
	again := func(int, int) error {
		err := g.callers[0].send(http.MethodPut, path, body, http.StatusOK)
		if err == nil && !bytes.Contains(g.callers[0].body.Bytes(), []byte(`"revision":2,`)) {
			err = fmt.Errorf("it has changed: %.1000s", &g.callers[0].body)
		}
		return err
	}
	var own, theirs timing
	for range b.fewRounds() {
		b.measure(&theirs, 1, 1, cli.plan)
		b.measure(&own, 1, 5, again)
	}
	b.report(figure{
		work: work, measured: own.latency(), reference: "`tofu plan` " + theirs.latency(),
		result: times(theirs.median(), own.median()), target: atLeast(10),
	})
}

func benchLoading(b bench, dir string) {
	sites := []*site{b.newSite("providers:\n" + motoProvider), b.newSite("providers:\n" + motoProvider + "blueprints: {vpc: {module: " + quote(dir) + "}}\n")}
	var starts [2]timing
	for round := range 1 + b.rounds {
		for i, s := range sites {
			g := b.serve(s)
			if g.stop(); round > 0 { // the first fills the schema cache
				starts[i].calls = append(starts[i].calls, g.startup)
			}
		}
	}
	added := starts[1].median() - starts[0].median()
	b.report(figure{
		work: "What loading the public vpc module adds to a start", measured: starts[1].latency(), reference: "without it " + starts[0].latency(),
		result: quantity{float64(added.Microseconds()) / 1000, " ms"}, target: atMost(300),
	})
}
