package view

import (
	"bytes"
	"encoding/json"
)

// Encoded is an answer as Encode has written it. It may be shared, so it is never changed.
type Encoded []byte

// MarshalJSON implements json.Marshaler.
func (e Encoded) MarshalJSON() ([]byte, error) { return e, nil }

// Encode writes an answer as one line of JSON.
func Encode(answer any) (Encoded, error) {
	if done, ok := answer.(Encoded); ok {
		return done, nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(answer)
	return text.Bytes(), err
}
