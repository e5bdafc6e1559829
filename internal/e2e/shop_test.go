package e2e

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/testenv"
)

const shopStack = "shop/stacks/main"

// shopExample is examples/shop, with a proxy between it and moto.
type shopExample struct {
	*client
	document, moto string
	proxy          *faultProxy
}

// The provider is heavy and waits 25 s for each queue, so the steps share one gateway and one stack.
func TestShop(t *testing.T) {
	t.Parallel()
	moto := testenv.Moto(t)
	proxy := newFaultProxy(t, moto)
	g := exampleSite(t, "shop", "MOTO_URL="+proxy.URL).serve()
	document, err := os.ReadFile(filepath.Join(g.site.dir, "shop.yaml"))
	must(t, err)
	s := &shopExample{client: g.client, document: string(document), moto: moto, proxy: proxy}

	s.oneNameInOneRegion(t)
	s.oneNameInTwoRegions()
	s.onlyThePolicyWaits()
	s.whatAChangeCosts()
	newWorkspace(t, "AWS_ENDPOINT_URL="+moto, "TF_VAR_aws_secret_key=x").checkExport(s.client, shopStack).says("aws_iam_role.writers_checkout_role")
	s.policyLetsGoFirst(t)
}

// apply follows the write to its end, however long that takes.
func (s *shopExample) apply(query string) *reply {
	s.t.Helper()
	keyed := s.with("Idempotency-Key: " + newKey())
	for {
		if r := keyed.put(shopStack+query, s.document); r.status != http.StatusAccepted {
			return r
		}
	}
}

func (s *shopExample) oneNameInOneRegion(t *testing.T) {
	s.apply("?input=standby_region=eu-west-1").fails(409, "already_exists").says("orders.primary", "orders.standby")
	s.get(shopStack).fails(404, "not_found")
	askMoto(t, s.moto, "sqs", "AmazonSQS.ListQueues", `{}`).hides("shop-orders")
	askMoto(t, s.moto, "iam", "", "Action=ListRoles&Version=2010-05-08").hides("shop-checkout")
}

func (s *shopExample) oneNameInTwoRegions() {
	s.apply("").is(201).has("/summary/create", 6).has("/outputs/receipts_bucket", "shop-receipts")
	for address, region := range map[string]string{"orders.primary": "eu-west-1", "orders.standby": "us-east-1"} {
		s.get(shopStack+"/resources/"+address).is(200).has("/state/arn", "arn:aws:sqs:"+region+":123456789012:shop-orders")
	}
}

func (s *shopExample) onlyThePolicyWaits() {
	s.get(shopStack+"/resources/writers.checkout.role").is(200).has("/depends_on", []string{})
	s.get(shopStack+"/resources/writers.checkout.access").is(200).has("/depends_on", []string{"writers.checkout.role"}).
		says("arn:aws:s3:::shop-receipts/*")
	policy := s.get(shopStack + "/resources/receipts.policy").is(200).says("role/shop-checkout")
	if parents := policy.each("/depends_on", ""); !slices.Contains(parents, "writers.checkout.role") || !slices.Contains(parents, "receipts.bucket") {
		s.t.Errorf("the policy waits for %q", parents)
	}
}

func (s *shopExample) whatAChangeCosts() {
	plan := func(input string, want ...string) *reply {
		s.t.Helper()
		r := s.put(shopStack+"?dry_run=true&input="+input, s.document).is(200)
		if diff := cmp.Diff(want, r.each("/plan/changes", "/action")); diff != "" {
			s.t.Fatalf("the actions (-want +got):\n%s\n%s", diff, r)
		}
		return r.has("/plan/changes/0/type", "queue")
	}
	plan("retention=3600", "update", "update").has("/plan/changes/0/loses_data", false).
		has("/plan/changes/0/changed", []string{"/message_retention_seconds"})

	replaced := plan("fifo=true", "replace", "replace").has("/plan/changes/0/loses_data", true)
	if why := replaced.text("/plan/changes/0/why"); !strings.Contains(why, "fifo_queue") {
		s.t.Errorf("the reason for the replacement is %q", why)
	}
	s.apply("?input=fifo=true&allow_destroy=true").fails(409, "destroy_not_allowed").says("allow_data_loss")
}

// While S3 refuses the new policy, the role must stay. No race between the two can pass for that.
func (s *shopExample) policyLetsGoFirst(t *testing.T) {
	const remove, listRoles = "?allow_destroy=true&input=writers=%5B%5D", "Action=ListRoles&Version=2010-05-08"
	target, err := url.Parse(s.moto)
	must(t, err)
	refusePolicy := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && r.URL.Query().Has("policy") {
			http.Error(w, "<Error><Code>AccessDenied</Code><Message>no</Message></Error>", http.StatusForbidden)
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	})
	s.proxy.fault.Store(&refusePolicy)
	s.apply(remove).fails(502, "upstream_auth").says("receipts.policy")
	askMoto(t, s.moto, "iam", "", listRoles).says("shop-checkout")

	s.proxy.fault.Store(nil)
	s.apply(remove).is(200).has("/summary/update", 1).has("/summary/delete", 2)
	askMoto(t, s.moto, "iam", "", listRoles).hides("shop-checkout")
	s.get(shopStack + "/resources/receipts.policy").is(200).says("s3:DeleteObject").hides("shop-checkout")
}
