package gateway

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/view"
)

// Paging picks a page of a list.
type Paging struct {
	Limit  int
	Cursor string
}

// after reads the cursor, which names the last item of the page before.
func (p Paging) after(parts int) ([]string, error) {
	if p.Cursor == "" {
		return make([]string, parts), nil
	}
	text, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	fields := strings.Split(string(text), "/")
	if err != nil || len(fields) != parts || slices.ContainsFunc(fields, func(f string) bool { return !printable(f) || f == "" }) {
		return nil, errForeignCursor()
	}
	return fields, nil
}

// afterNumber reads a cursor that is a number.
func (p Paging) afterNumber() (int64, error) {
	fields, err := p.after(1)
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseUint(fields[0], 10, 63)
	if err != nil {
		return 0, errForeignCursor()
	}
	return int64(n), nil
}

func errForeignCursor() error {
	return problem.New(problem.Malformed, "the cursor is not one that this list gave as next")
}

// page shows up to limit items. One more than that says that there is another page.
func page[T, U any](items []T, limit int, show func(T) U, cursor func(T) string) client.Page[U] {
	p := client.Page[U]{Items: make([]U, 0, len(items))}
	if len(items) > limit {
		items = items[:limit]
		p.Next = view.Optional(base64.RawURLEncoding.EncodeToString([]byte(cursor(items[limit-1]))))
	}
	for _, item := range items {
		p.Items = append(p.Items, show(item))
	}
	return p
}
