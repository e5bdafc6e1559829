package e2e

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
)

// motoSite starts moto, and returns examples/aws with credentials for the namespace acme. More
// types can be served beside the example's, as entries such as "aws_iam_user: {}".
func motoSite(t testing.TB, moreTypes ...string) (s *site, motoURL string) {
	t.Helper()
	s, motoURL = teamsSite(t, "aws"), testenv.Moto(t)
	giveMotoCredentials(s, "acme", motoURL)
	config, err := os.ReadFile(s.config)
	must(t, err)
	// The provider's own pauses come close to the default wait, and a busy machine would pass it.
	s.configure("wait: 170s\n" + strings.Join(append([]string{string(config)}, moreTypes...), "\n      "))
	return s, motoURL
}

func giveMotoCredentials(s *site, namespace, endpoint string) {
	giveCredentials(s, namespace, map[string]any{"access_key": "key-of-" + namespace, "secret_key": "secret-of-" + namespace, "endpoint": endpoint})
}

// askMoto calls AWS behind the gateway's back. Moto finds the service and the region in the
// signature, which it does not check.
func askMoto(t *testing.T, url, service, target, body string) *reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=hand/20300101/eu-west-1/"+service+"/aws4_request")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if target != "" {
		request.Header.Set("X-Amz-Target", target)
		request.Header.Set("Content-Type", "application/x-amz-json-1.0")
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	return (&reply{t: t, request: request, status: response.StatusCode, body: string(answer)}).is(200)
}

// The provider is heavy, so one gateway serves the example and the profile. The example has no
// error rules, and none on how to find an object.
func TestAWS(t *testing.T) {
	t.Parallel()
	s, moto := motoSite(t, "aws_iam_user: {}", "aws_iam_role: {}", "aws_s3_object: {}")
	g := s.serve()
	acme := g.as(acmeToken)

	// The provider waits 25 s or more in each write to a queue. These are not parallel subtests,
	// which would hold the few places that there are while they do nothing.
	var waiting sync.WaitGroup
	defer waiting.Wait()
	waiting.Go(func() { t.Run("a queue is made", func(t *testing.T) { awsQueueIsMade(t, acme.in(t), moto) }) })
	waiting.Go(func() { t.Run("a queue is adopted", func(t *testing.T) { awsQueueIsAdopted(t, acme.in(t), moto) }) })

	sideBySide(t, "sequences", func(t *testing.T) {
		runExampleSequences(t, acme, "acme", map[string][2]string{
			"parameter": {`{"value": "first"}`, `{"value": "second", "description": "changed"}`},
			"log_group": {`{}`, `{"retention_in_days": 7}`},
		}, "queue", "aws_iam_user", "aws_iam_role", "aws_s3_object")
	})
	t.Run("duplicate", func(t *testing.T) {
		askMoto(t, moto, "ssm", "AmazonSSM.PutParameter", `{"Name": "/acme/taken", "Value": "theirs", "Type": "String"}`)
		acme.in(t).put("acme/resources/parameter/taken", `{"spec": {"value": "mine"}}`).fails(409, "already_exists")
		askMoto(t, moto, "ssm", "AmazonSSM.GetParameter", `{"Name": "/acme/taken"}`).has("/Parameter/Value", "theirs")
	})
	t.Run("a key that ends like a region", func(t *testing.T) {
		for _, path := range []string{"/backups", "/backups/db@us-east-1"} {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, moto+path, nil)
			must(t, err)
			request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=hand/20300101/us-east-1/s3/aws4_request")
			response, err := http.DefaultClient.Do(request)
			must(t, err)
			must(t, response.Body.Close())
		}
		acme.in(t).put("acme/resources/aws_s3_object/db", `{"spec": {"bucket": "backups", "key": "db@us-east-1", "content": "mine"}}`).
			fails(409, "already_exists")
	})
	t.Run("a generated name needs no look", func(t *testing.T) {
		acme.in(t).put("acme/resources/aws_iam_role/r?dry_run=true", `{"spec": {"name_prefix": "r", "assume_role_policy": "{}"}}`).
			is(200).hides("cannot check")
	})
	t.Run("missing on import", func(t *testing.T) {
		askMoto(t, moto, "ssm", "AmazonSSM.PutParameter", `{"Name": "/globex/gone", "Value": "theirs", "Type": "String"}`)
		for _, c := range [][2]string{
			{"parameter", "/acme/gone"}, {"parameter", "/globex/gone"}, {"log_group", "/acme/gone"}, {"aws_iam_user", "gone"},
			{"queue", "gone"}, {"queue", "https://sqs.eu-west-1.amazonaws.com/123456789012/gone"},
		} {
			acme.in(t).put("acme/resources/"+c[0]+"/gone", `{"import_id": "`+c[1]+`"}`).fails(404, "not_found")
		}
	})
	t.Run("in use on delete", func(t *testing.T) {
		const path = "acme/resources/aws_iam_user/ci"
		acme.in(t).put(path, `{"spec": {"name": "ci"}}`).is(201)
		askMoto(t, moto, "iam", "", `Action=PutUserPolicy&Version=2010-05-08&UserName=ci&PolicyName=p&PolicyDocument=`+
			`{"Version":"2012-10-17","Statement":[{"Effect":"Deny","Action":"*","Resource":"*"}]}`)
		acme.in(t).delete(path).fails(409, "in_use")
	})
	t.Run("a queue is recovered", func(t *testing.T) { awsQueueIsRecovered(t, g, moto) })
	t.Run("failures", func(t *testing.T) { awsFailures(t, g, moto) })
}

func awsQueueIsMade(t *testing.T, c *client, moto string) {
	const path = "acme/resources/queue/jobs"
	created := c.put(path, `{"spec": {"visibility_timeout_seconds": 60}}`).is(201).has("/state/name", "acme-jobs")
	requireSettled(c, path, created)
	c.put("acme/resources/queue/twin", `{"spec": {"name": "acme-jobs", "visibility_timeout_seconds": 60}}`).
		fails(409, "already_exists").says("queue/jobs")
	askMoto(t, moto, "sqs", "AmazonSQS.GetQueueUrl", `{"QueueName": "acme-jobs"}`)
	requireSettled(c, path, c.patch(path, `{"spec": {"visibility_timeout_seconds": 90}}`).is(200).has("/state/visibility_timeout_seconds", 90))
}

func awsQueueIsAdopted(t *testing.T, c *client, moto string) {
	const path = "acme/resources/queue/theirs"
	queue := `{"QueueUrl": ` + quote(askMoto(t, moto, "sqs", "AmazonSQS.CreateQueue", `{"QueueName": "acme-theirs"}`).text("/QueueUrl")) + `}`
	c.put(path, `{"spec": {}}`).fails(409, "already_exists")
	askMoto(t, moto, "sqs", "AmazonSQS.ListQueueTags", queue).hides("namespace")

	c.put(path, `{"import_id": "acme-theirs"}`).is(201).has("/state/name", "acme-theirs")
	c.put("acme/resources/queue/again", `{"import_id": "https://sqs.eu-west-1.amazonaws.com/123456789012/acme-theirs"}`).fails(409, "already_exists")

	// The provider goes on checking for longer than is worth waiting.
	c.with("Prefer: respond-async").delete(path).is(202)
	eventually(t, "the queue is gone", func() bool { return !motoHasQueue(t, moto, "acme-theirs") })
}

func motoHasQueue(t *testing.T, moto, name string) bool {
	return strings.Contains(askMoto(t, moto, "sqs", "AmazonSQS.ListQueues", `{}`).body, "/"+name+`"`)
}

// The provider dies after it has made the queue, and the gateway finds that by its name.
func awsQueueIsRecovered(t *testing.T, g *gateway, moto string) {
	const path = "acme-crash/resources/queue/jobs"
	giveMotoCredentials(g.site, "acme-crash", moto)
	c := g.in(t).as(acmeToken)
	operation := c.with("Prefer: respond-async").put(path, `{"spec": {}}`).is(202).header.Get("Location")
	eventually(t, "the queue is there", func() bool { return motoHasQueue(t, moto, "acme-crash-jobs") })
	started := regexp.MustCompile(`"namespace":"acme-crash".*"pid":(\d+)`).FindStringSubmatch(g.logs())
	if started == nil {
		t.Fatal("the log names no process")
	}
	pid, err := strconv.Atoi(started[1])
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	for c.with("Prefer: wait=60").get(operation).is(200).text("/status") == "running" {
		t.Log("still settling") // the gateway bounds that, but a busy machine takes minutes to start this provider
	}
	c.get(operation).is(200).has("/status", "succeeded")
	requireSettled(c, path, c.get(path).is(200))
}

// Moto neither throttles nor checks keys, so a proxy answers as AWS would.
func awsFailures(t *testing.T, g *gateway, moto string) {
	proxy := newFaultProxy(t, moto)
	giveMotoCredentials(g.site, "globex", proxy.URL)
	create := func(typeName, spec string, status int, code string) {
		g.in(t).as(globexToken).put("globex/resources/"+typeName+"/new", `{"spec": `+spec+`}`).fails(status, code).
			has("/retryable", status != 502).hides("127.0.0.1", "key-of-globex", "secret-of-globex")
	}
	for _, want := range []struct {
		backend   int
		exception string
		status    int
		code      string
	}{
		{400, "ThrottlingException", 429, "throttled"},
		{503, "ServiceUnavailable", 503, "unavailable"},
		{400, "UnrecognizedClientException", 502, "upstream_auth"},
	} {
		answer := `{"__type": "` + want.exception + `", "message": "no"}`
		proxy.failOnce(t, want.backend, answer, func() { create("parameter", `{"value": "v"}`, want.status, want.code) })
	}
	proxy.failOnce(t, 400, `{"__type": "RequestThrottled", "message": "no"}`, func() { create("queue", `{}`, 429, "throttled") })
	proxy.Close()
	create("parameter", `{"value": "v"}`, 503, "unavailable")
	create("queue", `{}`, 503, "unavailable")
}
