package config

import (
	"strings"
	"testing"
	"time"
)

const withAuth = `
auth:
  tokens: [{subject: ada, groups: [dba], sha256: ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad}]
`

func TestUpkeepSettings(t *testing.T) {
	for text, want := range map[string]string{
		`drift: [{namespaces: [a], every: 1h, repair: true}]`:                                         "",
		`drift: [{namespaces: [a]}]`:                                                                  "needs every",
		`drift: [{namespaces: ["Prod-*"], every: 1h}]`:                                                "in lower case",
		`drift: [{every: 1h}]`:                                                                        "needs namespaces",
		`drift: [{namespaces: [a], every: 0s}]`:                                                       "at least 100ms",
		`expiry: [{namespaces: [a], default: 3d, max: 1d}]`:                                           "default above its max",
		`expiry: [{namespaces: [a], types: []}]`:                                                      "not be empty",
		`webhooks: {a: {url: "https://example.com", secret_file: s}}`:                                 "",
		`webhooks: {a: {url: "file:///etc", secret_file: s}}`:                                         "http:// or https://",
		`webhooks: {a: {url: "https://example.com"}}`:                                                 "needs secret_file",
		`webhooks: {"a:b": {url: "https://example.com", secret_file: s}}`:                             "the webhook name",
		`approvals: [{namespaces: [a], actions: [delete], approvers: {groups: [dba]}}]`:               "need `auth`",
		`approvals: [{namespaces: [a], actions: [delete], approvers: {groups: [dba]}}]` + withAuth:    "",
		`approvals: [{namespaces: [a], actions: [delete], approvers: {groups: [dbas]}}]` + withAuth:   "names nobody",
		`approvals: [{namespaces: [a], actions: [delete], approvers: {}}]` + withAuth:                 "subjects or groups",
		`approvals: [{namespaces: [a], actions: [destroy], approvers: {subjects: [ada]}}]` + withAuth: `cannot be "destroy"`,
		`approvals: [{namespaces: [a], approvers: {subjects: [ada]}}]` + withAuth:                     "needs actions",
		`store: {revisions: 0}`:                                                                       "from 1 to 1000",
	} {
		_, err := Parse([]byte("version: 1\n"+text), "c.yaml", Options{})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", text, want, err)
		}
	}
}

func TestAnExpiryRuleWithOnlyAMaxHasThatAsItsDefault(t *testing.T) {
	c, err := Parse([]byte("version: 1\nexpiry: [{namespaces: [a-*], max: 2d}]"), "c.yaml", Options{})
	if err != nil {
		t.Fatal(err)
	}
	if e := c.Expiry[0]; e.Default != 48*time.Hour || !e.Holds("a-b", "any") || e.Holds("b", "any") {
		t.Errorf("got %+v", e)
	}
}
