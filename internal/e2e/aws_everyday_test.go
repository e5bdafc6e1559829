package e2e

import (
	"crypto/ed25519"
	"fmt"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/tofugate/tofugate/internal/testenv"
)

// TestAWSInEverydayUse has the types as the provider defines them, but for one json rule and one value rule.
func TestAWSInEverydayUse(t *testing.T) {
	t.Parallel()
	moto, endpoints := testenv.Moto(t), map[string]string{}
	for _, service := range []string{"autoscaling", "ec2", "iam", "sns", "sqs", "ssm", "sts"} {
		endpoints[service] = moto
	}
	provider := quote(map[string]any{
		"region": "eu-west-1", "access_key": "key", "secret_key": "secret", "endpoints": []any{endpoints},
		"skip_credentials_validation": true, "skip_metadata_api_check": true, "skip_requesting_account_id": true,
		"default_tags": []any{map[string]any{"tags": map[string]string{"team": "a"}}},
	})
	g := servePlain(t, `
wait: 170s
providers:
  aws:
    source: hashicorp/aws
    timeout: 24s
    config: `+provider+`
    data: {aws_security_group: {}, aws_key_pair: {}, aws_vpc: {attributes: {tags.team: {value: "${ns}"}}}}
    resources:
      aws_iam_role*: {}
      aws_key_pair: {}
      aws_launch_configuration: {}
      aws_security_group: {}
      aws_sqs_queue: {}
      aws_ssm_parameter: {}
      aws_sns_topic: {attributes: {policy: {json: true}}}`)

	var waiting sync.WaitGroup
	defer waiting.Wait()
	waiting.Go(func() {
		// The provider waits 25 s in a create, and allows itself three minutes.
		t.Run("a type's own timeout holds", func(t *testing.T) { g.in(t).put("slow/resources/aws_sqs_queue/q", `{"spec": {"name": "q"}}`).is(201) })
	})
	t.Run("ignore_changes", func(t *testing.T) { awsIgnoresChanges(t, g.in(t), moto, provider) })
	t.Run("drift that no write acts on", func(t *testing.T) { awsRoleStaysInSync(g.in(t)) })
	t.Run("a derived spec", func(t *testing.T) { awsDerivedSpecStaysFresh(t, g.in(t), moto) })
	t.Run("rules left out", func(t *testing.T) { awsOpenPortsAreNamed(t, g.in(t), moto) })
	t.Run("a policy as an object", func(t *testing.T) { awsPolicyIsAnObject(t, g.in(t), moto) })
	t.Run("a data source by its id", func(t *testing.T) { awsDataIsFoundByID(g.in(t)) })
}

func awsDataIsFoundByID(c *client) {
	id := c.put("finder/resources/aws_security_group/g", `{"spec": {"name": "found-by-id"}}`).is(201).text("/id")
	c.post("finder/data/aws_security_group", `{"spec": {"id": `+quote(id)+`}}`).is(200).has("/state/name", "found-by-id")
	c.get("finder/data/aws_security_group?id="+id).is(200).has("/state/name", "found-by-id")
	c.post("finder/data/aws_key_pair", `{"spec": {"id": "key-1"}}`).fails(422, "invalid").has("/errors/0/pointer", "/spec/id")
	c.post("finder/data/aws_vpc", `{"spec": {"id": "vpc-1"}}`).fails(422, "invalid").has("/errors/0/pointer", "/spec/id")
}

func newPublicKey(t *testing.T) string {
	public, _, err := ed25519.GenerateKey(nil)
	must(t, err)
	key, err := ssh.NewPublicKey(public)
	must(t, err)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// The state of a key pair has both key_name and key_name_prefix, which no config may. That of a launch
// configuration has the hash of its user_data.
func awsIgnoresChanges(t *testing.T, c *client, moto, provider string) {
	image := askMoto(t, moto, "ssm", "AmazonSSM.GetParameter", `{"Name": "/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2"}`).
		text("/Parameter/Value")
	specs := func(userData string) (key, launch string) {
		return `"key_name": "k", "public_key": ` + quote(newPublicKey(t)),
			`"name": "l", "instance_type": "t3.micro", "image_id": "` + image + `", "user_data": "` + userData + `"`
	}
	const keyOption, launchOption = `{"ignore_changes": ["public_key", "key_name_prefix"]}`, `{"ignore_changes": ["user_data"]}`
	document := func(key, launch string) string {
		return stackOf("key: {$type: aws_key_pair, $lifecycle: "+keyOption+", "+key+"}",
			"launch: {$type: aws_launch_configuration, $lifecycle: "+launchOption+", "+launch+"}")
	}
	const stack = "acme/stacks/ignoring"
	first := document(specs("one"))
	c.put(stack, first).is(201)
	key, launch := specs("two")
	for _, next := range []string{first, document(key, launch)} {
		c.put(stack+"?dry_run=true", next).is(200).plans()
		c.put(stack, next).is(200)
	}

	cli := newOracle(t, map[string]string{"aws": provider})
	cli.env = append(cli.env, "AWS_EC2_METADATA_DISABLED=true")
	cli.write("terraform.tfstate", c.get(stack+"/tfstate").is(200).body)
	cli.write("main.tf.json", fmt.Sprintf(`{"resource": {"aws_key_pair": {"key": {%s, "lifecycle": %s}},
		"aws_launch_configuration": {"launch": {%s, "lifecycle": %s}}}}`, key, keyOption, launch, launchOption))
	cli.mustRun("plan", "-detailed-exitcode")
}

func awsRoleStaysInSync(c *client) {
	const role = "acme/resources/aws_iam_role/app"
	const trust = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"ec2.amazonaws.com"}}]}`
	const access = `{"Version":"2012-10-17","Statement":[{"Effect":"Deny","Action":"*","Resource":"*"}]}`
	body := `{"spec": {"name": "app", "assume_role_policy": ` + quote(trust) + `}}`
	c.put(role, body).is(201).lacks("/in_sync")
	c.put("acme/resources/aws_iam_role_policy/app", `{"spec": {"name": "p", "role": "app", "policy": `+quote(access)+`}}`).is(201)
	c.get(role+"?refresh=true").is(200).has("/drift", []string{"/state/inline_policy"}).has("/in_sync", true)
	c.put(role+"?dry_run=true", body).has("/change/action", "none")
}

func awsDerivedSpecStaysFresh(t *testing.T, c *client, moto string) {
	const path = "acme/resources/aws_ssm_parameter/p"
	askMoto(t, moto, "ssm", "AmazonSSM.PutParameter",
		`{"Name": "/old", "Value": "v", "Type": "SecureString", "Tier": "Advanced", "Tags": [{"Key": "team", "Value": "a"}, {"Key": "own", "Value": "1"}]}`)
	c.put(path, `{"import_id": "/old"}`).is(201).has("/spec/tags/own", "1").lacks("/spec/arn").lacks("/spec/tags_all")
	replaced := c.patch(path+"?allow_replace=true&allow_data_loss=true", `{"spec": {"name": "/new", "tags": {"own": "2"}}}`).is(200).has("/state/tier", "Advanced")
	requireSettled(c, path, replaced)
	askMoto(t, moto, "ssm", "AmazonSSM.GetParameter", `{"Name": "/new", "WithDecryption": true}`).has("/Parameter/Value", "v")
}

func awsOpenPortsAreNamed(t *testing.T, c *client, moto string) {
	const path = "acme/resources/aws_security_group/web"
	const open = `{"spec": {"name": "web", "revoke_rules_on_delete": false,
		"ingress": [{"from_port": 2222, "to_port": 2222, "protocol": "tcp", "cidr_blocks": ["10.0.0.0/8"]}]}}`
	warning := []string{"/spec/ingress: has left the spec, but the object keeps its value; to clear it, send []"}
	group := func() *reply {
		return askMoto(t, moto, "ec2", "", "Action=DescribeSecurityGroups&Version=2016-11-15&GroupName.1=web")
	}
	c.put(path, open).is(201).has("/warnings", []string{})
	c.patch(path+"?dry_run=true", `{"spec": {"ingress": null}}`).is(200).has("/warnings", warning)
	c.put(path, `{"spec": {"name": "web"}}`).is(200).has("/warnings", warning)
	group().says(">2222<")
	c.patch(path, `{"spec": {"ingress": []}}`).is(200).has("/warnings", []string{})
	group().hides(">2222<")
}

func awsPolicyIsAnObject(t *testing.T, c *client, moto string) {
	const path = "acme/resources/aws_sns_topic/news"
	created := c.put(path, `{"spec": {"name": "news", "policy": {"Version": "2012-10-17", "Id": "first",
		"Statement": [{"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "sns:Publish", "Resource": "*"}]}}}`).
		is(201).has("/spec/policy/Id", "first").has("/state/policy/Statement/0/Action", "sns:Publish")
	requireSettled(c, path, created)
	c.patch(path, `{"spec": {"policy": {"Id": "second"}}}`).is(200).has("/state/policy/Statement/0/Action", "sns:Publish")
	askMoto(t, moto, "sns", "", "Action=GetTopicAttributes&Version=2010-03-31&TopicArn="+created.text("/id")).says("second")
}
