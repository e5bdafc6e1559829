package gateway

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
)

// Stranded describes each record that could no longer be written if this catalog were served.
func Stranded(ctx context.Context, types *catalog.Catalog, db journal.Reader) ([]string, error) {
	const batch = 500
	var lines []string
	for after := ""; ; {
		records, err := db.Scan(ctx, after, batch)
		if err != nil || len(records) == 0 {
			return lines, err
		}
		for _, r := range records {
			if err := engine.Stranded(r.TypeIn(types), r); err != nil && r.Kind() != record.Stack && !r.Notes.Data {
				typeName := strings.TrimPrefix(r.Type, catalog.BlueprintPrefix)
				lines = append(lines, fmt.Sprintf("%s/%s/%s: %s", r.Namespace, typeName, cmp.Or(r.Address, r.Name), problem.From(err).Detail))
			}
			after = r.UID
		}
	}
}
