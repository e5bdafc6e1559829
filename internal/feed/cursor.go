package feed

import (
	"encoding/base64"
	"encoding/binary"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/store"
)

// Cursor is the place just after an event. The zero Cursor is before the first that there ever was. Its
// JSON form is a stored format.
type Cursor struct {
	Number int64 `json:"number"`
	// At is the event's time, in microseconds. A store that is restored from a backup uses numbers again.
	At int64 `json:"at"`
}

// After is the cursor just after an event, or the zero one for the zero event.
func After(e store.Event) Cursor {
	if e.Number == 0 {
		return Cursor{}
	}
	return Cursor{Number: e.Number, At: e.At.UnixMicro()}
}

// String is how callers know the cursor, and the id of its event.
func (c Cursor) String() string {
	data, _ := binary.Append(nil, binary.BigEndian, c) // it has a fixed size
	return base64.RawURLEncoding.EncodeToString(data)
}

// ParseCursor reads what String writes.
func ParseCursor(text string) (c Cursor, err error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err == nil {
		_, err = binary.Decode(data, binary.BigEndian, &c)
	}
	if err != nil || c.Number < 0 || c.String() != text {
		return Cursor{}, problem.New(problem.Malformed, "the cursor is neither an event's id nor one that a page of events gave as next")
	}
	return c, nil
}
