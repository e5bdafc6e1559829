package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
)

// motoDiscoveryConfig takes the provider's version and moto's URL. The provider asks ACCOUNT.HOST for a
// bucket's tags, which reaches moto only by way of http_proxy.
const motoDiscoveryConfig = `
wait: 170s
providers:
  aws:
    source: hashicorp/aws
    version: %s
    config:
      region: us-east-1
      access_key: test
      secret_key: test-secret
      skip_credentials_validation: true
      skip_metadata_api_check: true
      skip_requesting_account_id: true
      s3_use_path_style: true
      max_retries: 3 # on a busy machine, a connection to moto is sometimes closed before its answer is read
      http_proxy: &moto %q
      endpoints: {iam: *moto, logs: *moto, s3: *moto, s3control: *moto, sts: *moto}
    env: {AWS_ENDPOINT_URL: *moto}
    resources:
      aws_s3_bucket: {}
      aws_iam_role: {}
      aws_iam_role_policy: {}
      aws_iam_account_alias: {}
      aws_cloudwatch_log_group:
        as: log_group
        attributes:
          region: {value: us-east-1, hidden: true}
          name: {value: "/${ns}/${name}"}
`

// motoHand makes objects behind the gateway's back.
type motoHand struct {
	*testing.T
	url string
}

func (m motoHand) send(method, path, service, target, body string) {
	m.Helper()
	request, err := http.NewRequestWithContext(m.Context(), method, m.url+path, strings.NewReader(body))
	must(m, err)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=hand/20300101/us-east-1/"+service+"/aws4_request")
	if target != "" {
		request.Header.Set("X-Amz-Target", target)
		request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	}
	response, err := http.DefaultClient.Do(request)
	must(m, err)
	must(m, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		m.Fatalf("moto answers %s %s with %s", method, path, response.Status)
	}
}

func (m motoHand) bucket(name string) { m.send(http.MethodPut, "/"+name, "s3", "", "") }

func (m motoHand) logGroup(name string) {
	m.send(http.MethodPost, "/", "logs", "Logs_20140328.CreateLogGroup", `{"logGroupName": `+quote(name)+`}`)
}

func (m motoHand) role(name string) {
	const trust = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`
	askMoto(m.T, m.url, "iam", "", url.Values{
		"Action": {"CreateRole"}, "Version": {"2010-05-08"}, "RoleName": {name}, "AssumeRolePolicyDocument": {trust},
	}.Encode())
}

func TestDiscoveryOnAWS(t *testing.T) {
	t.Parallel()
	moto := motoHand{t, testenv.Moto(t)}
	g := servePlain(t, fmt.Sprintf(motoDiscoveryConfig, testenv.Version("aws"), moto.url))
	for _, name := range []string{"assets", "logs.example", "logs-example"} {
		moto.bucket(name)
	}
	for _, name := range []string{"admin", "Deploy@CI", "reader"} {
		moto.role(name)
	}
	for _, name := range []string{"/acme/web", "/globex/web", "/acme/Not/A/Name"} {
		moto.logGroup(name)
	}

	t.Run("through the API", func(t *testing.T) {
		c := g.in(t)
		for typeName, first := range map[string]string{"aws_s3_bucket": "assets", "aws_iam_role": "admin"} {
			listed := c.get("acme/discover/"+typeName).is(200).lacks("/items/3").has("/next", nil)
			item := fmt.Sprint("/items/", slices.Index(listed.each("/items", "/display_name"), first))
			listed.lacks(item + "/record")
			body := `{"import_identity": ` + string(listed.at(item+"/identity").AppendJSON(nil)) + `}`
			path := "acme/resources/" + typeName + "/first"
			requireSettled(c, path, c.put(path, body).is(201).has("/id", first).has("/warnings", []string{}))
			c.put(path+"?dry_run=true", body).is(200).has("/change/action", "none")
			c.get("acme/discover/"+typeName).is(200).has(item+"/record", typeName+"/first")

			c.post("acme/resources/"+typeName, `{"import_id": `+quote(first)+`}`).fails(409, "already_exists")
			c.post("globex/resources/"+typeName, body).fails(404, "not_found")
			c.get("globex/discover/" + typeName).is(200).lacks("/items/2").hides(first)
		}
		c.put("acme/resources/aws_iam_role/none", `{"import_identity": {"name": "absent"}}`).fails(404, "not_found")
		c.get("acme/discover/aws_iam_account_alias").fails(422, "discovery_not_supported")
	})

	t.Run("a filter", func(t *testing.T) {
		c := g.in(t)
		const path = "acme/discover/aws_iam_role_policy"
		askMoto(t, moto.url, "iam", "", `Action=PutRolePolicy&Version=2010-05-08&RoleName=reader&PolicyName=deny&PolicyDocument=`+
			`{"Version":"2012-10-17","Statement":[{"Effect":"Deny","Action":"*","Resource":"*"}]}`)
		c.post(path, `{"spec": {"role_name": "reader"}}`).is(200).has("/items/0/identity/name", "deny").lacks("/items/1")
		c.post(path, `{"spec": {"role_name": "admin"}}`).is(200).lacks("/items/0")
		c.post(path, `{"spec": {"role_name": "absent"}}`).is(200).lacks("/items/0")
		c.get(path).fails(422, "invalid").has("/errors/0/pointer", "/spec/role_name")
	})

	t.Run("through the CLI", func(t *testing.T) {
		for typeName, names := range map[string][]string{
			"aws_s3_bucket": {"first", "logs-example", "logs-example-2"},
			"aws_iam_role":  {"deploy-ci", "first", "reader"},
			"log_group":     {"web"},
		} {
			c, arguments := g.in(t), []string{"discover", typeName, "--import", "-n", "acme", "--url", g.url}
			if out, code := g.site.run(arguments...); code != 0 || strings.Contains(out, "Warning") {
				t.Fatalf("%s: the exit code is %d, after:\n%s", typeName, code, out)
			}
			before := c.get("acme/resources/" + typeName).is(200)
			if got := before.each("/items", "/name"); !slices.Equal(got, names) {
				t.Fatalf("want %q, not %q", names, got)
			}
			want := fmt.Sprintf("0 imported, %d held already, 0 failed.", len(names))
			if out, code := g.site.run(arguments...); code != 0 || !strings.Contains(out, want) {
				t.Errorf("%s: the second exit code is %d, after:\n%s", typeName, code, out)
			}
			c.get("acme/resources/" + typeName).is(200).says(before.body)
			for _, name := range names {
				path := "acme/resources/" + typeName + "/" + name
				requireSettled(c, path, c.get(path).is(200))
			}
		}
	})
}
