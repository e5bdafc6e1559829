package expr

import (
	"fmt"
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"
)

// Work is counted in units of about a byte of memory, or some tens of nanoseconds.
const (
	requestUnits  = 128 << 20 // enough for the largest stack
	templateUnits = 32 << 20  // for one evaluation
	stepCost      = 16        // of evaluating one expression
	valueCost     = 64        // of one value, beside its text

	maxValueDepth = 100
)

// Budget bounds the work of all the templates of one request. Once an evaluation has failed with
// ErrBudget, every later one does. It is safe for concurrent use.
type Budget struct{ spent atomic.Int64 }

// NewBudget returns the budget for one request.
func NewBudget() *Budget { return &Budget{} }

// meter charges one evaluation.
type meter struct {
	budget *Budget
	spent  int
	// unbounded lets it take all of the budget. A module's text is the operator's, and may do its work in one place.
	unbounded bool
	// touched is set once a sensitive value has been read. From then on, any error may depend on it.
	touched bool
	// ephemeralReads rises whenever an ephemeral value is read.
	ephemeralReads int
}

// notice notes the marks of a value that is being read.
func (m *meter) notice(v cty.Value) {
	m.touched = m.touched || v.IsMarked()
	if v.HasMark(Ephemeral) {
		m.ephemeralReads++
	}
}

// spend charges the product of its factors.
func (m *meter) spend(factors ...int) error {
	cost := product(factors...)
	if cost > templateUnits-m.spent && !m.unbounded || m.budget.spent.Add(int64(cost)) > requestUnits {
		m.budget.spent.Add(requestUnits + 1)
		return ErrBudget
	}
	m.spent += cost
	return nil
}

// product multiplies numbers that are not negative, and stops far above any budget.
func product(factors ...int) int {
	result := 1.0
	for _, factor := range factors {
		result = min(result*float64(factor), math.MaxInt32/2)
	}
	return int(result)
}

// weight is what weigh learns of a value.
type weight struct {
	size      int // what it was charged
	printing  int // the further cost of printing its numbers
	comparing int // and of comparing them: cty prints those that are not whole
}

// weigh charges for a value by its size, with shared parts counted each time they occur, and
// refuses one that is too deep or holds a number out of bounds. Every value is weighed before it
// is handed to cty, and as it is built.
func (m *meter) weigh(v cty.Value) (weight, error) {
	var w weight
	before := m.spent
	err := m.walk(v, 0, 1, &w)
	w.size = m.spent - before
	return w, err
}

// weighToPrint is weigh for a value whose numbers may be printed or compared.
func (m *meter) weighToPrint(v cty.Value) (weight, error) {
	w, err := m.weigh(v)
	if err != nil {
		return w, err
	}
	return w, m.spend(w.printing)
}

var errTooDeep = fmt.Errorf("a value is nested more than %d levels deep", maxValueDepth)

// walk charges each part of v `times` times.
func (m *meter) walk(v cty.Value, depth, times int, w *weight) error {
	m.notice(v)
	cost := costAt(depth)
	if v.IsMarked() {
		v, _ = v.Unmark()
		cost += 4 * valueCost
	}
	ty := v.Type()
	if !v.IsKnown() || v.IsNull() {
		return m.walkType(ty, depth, times)
	}
	switch {
	case ty == cty.String:
		return m.spend(cost+len(v.AsString()), times)
	case ty == cty.Number:
		number := v.AsBigFloat()
		if err := checkMagnitude(number); err != nil {
			return err
		}
		w.printing += printingCost(number)
		if !number.IsInt() {
			w.comparing += printingCost(number)
			if times > 1 { // in a set, merely reading it compares it
				cost += 2 * printingCost(number)
			}
		}
		return m.spend(cost, times)
	case !v.CanIterateElements():
		return m.spend(cost, times)
	case depth >= maxValueDepth:
		return errTooDeep
	case ty.IsSetType():
		times = product(times, sortingFactor(v.LengthInt(), ty.ElementType()))
	}
	if err := m.spend(cost, times); err != nil {
		return err
	}
	if ty.IsCollectionType() && v.LengthInt() == 0 {
		return m.walkType(ty, depth, times)
	}
	for key, element := range v.Elements() {
		if ty.IsMapType() || ty.IsObjectType() {
			if err := m.spend(stepCost+len(key.AsString()), times); err != nil {
				return err
			}
		}
		if err := m.walk(element, depth+1, times, w); err != nil {
			return err
		}
	}
	return nil
}

// costAt is the cost of one value. Some of cty's operations walk it again from each level above it.
func costAt(depth int) int { return valueCost + 4*depth*depth }

// walkType charges for a type, which can be huge while its value is null, unknown or empty.
func (m *meter) walkType(ty cty.Type, depth, times int) error {
	if depth > maxValueDepth {
		return errTooDeep
	}
	err := m.spend(costAt(depth), times)
	switch {
	case err != nil:
	case ty.IsCollectionType():
		err = m.walkType(ty.ElementType(), depth+1, times)
	case ty.IsTupleType():
		for _, element := range ty.TupleElementTypes() {
			if err := m.walkType(element, depth+1, times); err != nil {
				return err
			}
		}
	case ty.IsObjectType():
		for name, attribute := range ty.AttributeTypes() {
			if err := m.spend(len(name)); err != nil {
				return err
			}
			if err := m.walkType(attribute, depth+1, times); err != nil {
				return err
			}
		}
	}
	return err
}

// sortingFactor is how much more the elements of a set cost than those of a list: cty sorts a set
// whenever it reads one, and prints compound elements to compare them. Nested sets multiply.
func sortingFactor(length int, element cty.Type) int {
	if element.IsPrimitiveType() {
		return 1 + bits.Len(uint(length))
	}
	return 3 + 4*bits.Len(uint(length/2))
}
