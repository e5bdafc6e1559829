package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

const (
	versionTable = "migrations"
	// oldestUsable is the oldest format that can be read, copied and sealed anew as it is. So a config can be
	// checked against a store, and the store backed up, before an upgrade.
	oldestUsable = 1
	// historyFormat is the first that has revisions.
	historyFormat = 2
)

var errUnused = errors.New("no gateway has used this store yet")

// migrate brings the tables up to date, and returns their format. It refuses those of a newer release. With
// mustExist it only looks: the gateways that are running on the store could not start again on a newer format.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, dir, table string, mustExist bool) (current int64, err error) {
	files, err := fs.Sub(migrations, "migrations/"+dir)
	if err != nil {
		return 0, err
	}
	provider, err := goose.NewProvider(dialect, db, files, goose.WithTableName(table))
	if err != nil {
		return 0, err
	}
	if !mustExist {
		if _, err := provider.Up(ctx); err != nil {
			return 0, fmt.Errorf("migrating the store: %w", err)
		}
	}
	// Not goose's own query, which would make its table.
	if err := db.QueryRowContext(ctx, `SELECT max(version_id) FROM `+table).Scan(&current); err != nil {
		return 0, fmt.Errorf("%w, or its format cannot be read: %w", errUnused, err)
	}
	sources := provider.ListSources()
	switch known := sources[len(sources)-1].Version; {
	case current > known:
		return 0, fmt.Errorf("the store has format %d, and this tofugate knows only %d: run a newer one", current, known)
	case current < oldestUsable:
		return 0, fmt.Errorf("the store has format %d, and only `serve` migrates it to %d: use the tofugate that serves it", current, known)
	}
	return current, nil
}
