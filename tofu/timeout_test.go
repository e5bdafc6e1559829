package tofu

import (
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"
)

func TestPlanTimeout(t *testing.T) {
	asking := func(action string, v cty.Value) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{"timeouts": cty.ObjectVal(map[string]cty.Value{action: v})})
	}
	private := func(timeouts string) []byte {
		return []byte(`{"e2bfb730-ecaa-11e6-8f88-34363bc7c4c0": ` + timeouts + `}`)
	}
	none, hour := cty.EmptyObjectVal, cty.StringVal("1h")
	for name, c := range map[string]struct {
		plan Plan
		want time.Duration
	}{
		"none":             {Plan{Action: Create, After: none, private: []byte("not JSON")}, 0},
		"SDKv2":            {Plan{Action: Replace, After: none, private: private(`{"create": 7200000000000, "delete": 1}`)}, 2 * time.Hour},
		"SDKv2's fallback": {Plan{Action: Update, After: none, private: private(`{"default": 60000000000}`)}, time.Minute},
		"asked":            {Plan{Action: Update, After: asking("update", hour)}, time.Hour},
		"asked earlier":    {Plan{Action: Delete, Before: asking("delete", hour)}, time.Hour},
		"another action":   {Plan{Action: Create, After: asking("update", hour)}, 0},
		"left out":         {Plan{Action: Create, After: asking("create", cty.NullVal(cty.String))}, 0},
		"negative":         {Plan{Action: Create, After: asking("create", cty.StringVal("-1h"))}, 0},
	} {
		if got := c.plan.Timeout(); got != c.want {
			t.Errorf("%s: want %s, not %s", name, c.want, got)
		}
	}
}
