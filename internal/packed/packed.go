// Package packed keeps a large text as compressed pieces, of which each answer is a selection. It knows
// nothing of what they say.
package packed

import (
	"bytes"
	"compress/flate"
	"io"
)

// Text is a document in pieces. They are kept compressed, in a tenth of the room.
type Text []Piece

// Piece is a part of a Text. It never changes, so many may share it.
type Piece struct {
	data   []byte
	length int // once it is inflated
	plain  bool
}

// Plain returns a piece that is not worth compressing.
func Plain(data []byte) Piece { return Piece{data: data, length: len(data), plain: true} }

// Deflater makes pieces, one at a time. Its writer is large, so it is used again.
type Deflater struct{ writer *flate.Writer }

// Piece compresses a text.
func (d *Deflater) Piece(text []byte) Piece {
	var packed bytes.Buffer
	if d.writer == nil {
		d.writer, _ = flate.NewWriter(nil, flate.BestSpeed) // it fails only for a level that does not exist
	}
	d.writer.Reset(&packed)
	_, _ = d.writer.Write(text) // to memory
	_ = d.writer.Close()
	return Piece{data: bytes.Clone(packed.Bytes()), length: len(text)}
}

// Len is the number of bytes that WriteTo writes.
func (t Text) Len() (n int) {
	for _, p := range t {
		n += p.length
	}
	return n
}

// WriteTo writes the document, and holds no more of it than a buffer does.
func (t Text) WriteTo(w io.Writer) (written int64, err error) {
	inflater, buffer := flate.NewReader(nil), make([]byte, 32<<10)
	onlyWriter := struct{ io.Writer }{w} // so that the one buffer is used
	for _, p := range t {
		var source io.Reader = bytes.NewReader(p.data)
		if !p.plain {
			if err := inflater.(flate.Resetter).Reset(source, nil); err != nil {
				return written, err
			}
			source = inflater
		}
		n, err := io.CopyBuffer(onlyWriter, source, buffer)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
