package gateway

import (
	"testing"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

func TestConsent(t *testing.T) {
	a := []string{"a"}
	harms := []engine.Harm{{}, {Destroyed: a}, {Destroyed: a, DataLost: a}, {Destroyed: a, DataLost: a, Replaced: a}}
	for c, want := range map[consent][4]bool{
		{}:                              {true, false, false, false},
		{data: true}:                    {true, false, false, false},
		{objects: true}:                 {true, true, false, false},
		{objects: true, unwanted: true}: {true, true, true, false},
		fullConsent:                     {true, true, true, true},
	} {
		for i, harm := range harms {
			if c.covers(harm) != want[i] {
				t.Errorf("%+v covers %#v: want %t", c, harm, want[i])
			}
		}
	}
}

func TestCheckPrior(t *testing.T) {
	at := func(status store.Status, revision int64, lock string) *record.Record {
		return &record.Record{Row: record.Row{UID: "u", Status: status, Lock: lock, Details: store.Details{Revision: revision}}}
	}
	ready, locked := at(store.Ready, 2, ""), at(store.Updating, 2, "op_1")
	resumed := &ending{}
	resumed.Record = at(store.Failed, 1, "")
	const passes = problem.NotServed // the last check, which the nil type of this table fails
	for _, c := range []struct {
		method  Method
		options Options
		prior   *record.Record
		earlier *ending
		want    problem.Code
	}{
		{Delete, Options{}, nil, nil, problem.NotFound},
		{Put, Options{}, ready, nil, passes},
		{Put, Options{}, locked, nil, problem.Busy},
		{Post, Options{}, ready, nil, problem.AlreadyExists},
		{Post, Options{}, locked, nil, problem.AlreadyExists},
		{Post, Options{}, at(store.Creating, 0, "op_1"), nil, problem.Busy},
		{Post, Options{}, at(store.Unknown, 0, ""), nil, passes},
		{Post, Options{}, ready, resumed, passes},
		{Post, Options{}, at(store.Ready, 3, ""), resumed, problem.AlreadyExists},
		{Put, Options{IfMatch: []string{`"u.1"`}}, ready, nil, problem.PreconditionFailed},
		{Put, Options{IfMatch: []string{`"u.1"`, `"u.2"`}}, ready, nil, passes},
		{Put, Options{IfNoneMatch: []string{"*"}}, ready, nil, problem.PreconditionFailed},
		{Put, Options{IfNoneMatch: []string{"*"}}, ready, resumed, passes},
	} {
		w := resource{Write: Write{Order: Order{Method: c.method, Options: c.options}}}
		if err := w.checkPrior(store.Key{}, c.prior, c.earlier); !problem.Is(err, c.want) {
			t.Errorf("%s %+v of %+v: want %s, not %v", c.method, c.options, c.prior, c.want, err)
		}
	}
}

// Stores hold hashes of these very texts.
func TestFingerprintsNeverChange(t *testing.T) {
	body, err := doc.Parse([]byte("spec: {z: 1, a: [x]}\nlabels: {}"), doc.YAML)
	if err != nil {
		t.Fatal(err)
	}
	options := Options{AllowReplace: true, IfMatch: []string{"*"}, IdempotencyKey: "k", Wait: 1, Size: 2}
	const frozen = `{"DryRun":false,"AllowReplace":true,"AllowDestroy":false,"AllowDataLoss":false,"Forget":false,"IfMatch":["*"],"IfNoneMatch":null}`
	put := resource{Write: Write{Order: Order{Options: options, Method: Put, Name: "a", Body: body}}, typ: typeRef{stored: "test_object"}}
	apply := stackTarget{StackWrite: StackWrite{StackOrder: StackOrder{Options: options, Name: "app"}}, kind: "apply", identity: func() string { return "plan_1" }}
	for got, want := range map[string]string{
		put.fingerprint():   `["PUT","test_object","a",` + frozen + `]{"labels":{},"spec":{"a":["x"],"z":1}}`,
		apply.fingerprint(): `["apply","app",` + frozen + `]plan_1`,
	} {
		if got != want {
			t.Errorf("want\n%s\nnot\n%s", want, got)
		}
	}
}
