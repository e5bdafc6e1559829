package tofu

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/zclconf/go-cty/cty"
)

// Timeout is how long the provider itself allows for applying the plan, or zero if
// it does not say. That is what the resource's `timeouts` asks for, or else the
// type's default, which only SDKv2 makes known.
func (p *Plan) Timeout() time.Duration {
	action, object := p.Action, p.After
	switch action {
	case Replace:
		action = Create
	case Delete:
		object = p.Before
	}
	var private struct {
		Timeouts map[Action]time.Duration `json:"e2bfb730-ecaa-11e6-8f88-34363bc7c4c0"` // SDKv2's key
	}
	_ = json.Unmarshal(p.private, &private) // Other providers keep what they like there.
	return max(0, cmp.Or(private.Timeouts[action], private.Timeouts["default"], askedTimeout(object, action)))
}

func askedTimeout(object cty.Value, action Action) time.Duration {
	v, err := cty.GetAttrPath("timeouts").GetAttr(string(action)).Apply(object)
	if err != nil || v.IsNull() || !v.IsKnown() || v.Type() != cty.String {
		return 0
	}
	asked, _ := time.ParseDuration(v.AsString()) // The provider refuses what is no duration.
	return asked
}
