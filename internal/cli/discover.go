package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/doc"
)

// discoverFlags are those that only `discover` has.
type discoverFlags struct {
	filter, region  string
	imports, dryRun bool
}

func discoverCommand() *cobra.Command {
	var f discoverFlags
	s := newSession("discover TYPE", "List the objects in a backend, and import them", func(s *session, ctx context.Context, args []string) error {
		if f.dryRun && !f.imports {
			return errors.New("--dry-run needs --import; without that, nothing is changed anyway")
		}
		objects, err := s.discover(ctx, args[0], f)
		switch {
		case err != nil:
			return err
		case f.imports:
			return s.importAll(ctx, args[0], objects, f.dryRun)
		}
		return s.show(objects, func() { s.out.discovered(args[0], objects) })
	}).inNamespace().revealing()
	s.Example = "  tofugate discover -n acme aws_iam_role\n  tofugate discover -n acme aws_s3_bucket --import --dry-run"
	flags := s.Flags()
	flags.StringVar(&f.filter, "filter", "", "the provider's filter for the list, as an `OBJECT` in JSON or YAML")
	flags.StringVar(&f.region, "region", "", "the region to look in, if not the default")
	flags.BoolVar(&f.imports, "import", false, "import each object that no record holds")
	flags.BoolVar(&f.dryRun, "dry-run", false, "with --import, plan each import and record nothing")
	return s.Command
}

// discover returns every object, by display name.
func (s *session) discover(ctx context.Context, typ string, f discoverFlags) ([]*client.Discovered, error) {
	var filter any
	if f.filter != "" {
		tree, err := doc.Parse([]byte(f.filter), doc.Detect)
		if err != nil {
			return nil, fmt.Errorf("--filter cannot be read: %w", err)
		}
		if tree.Kind != doc.Map {
			return nil, errors.New("--filter must be an object, such as '{name: web}'")
		}
		filter = json.RawMessage(tree.AppendJSON(nil))
	}
	objects := []*client.Discovered{}
	inRegion := when(f.region != "", client.Where("region", f.region))
	for object, err := range s.client.Discover(ctx, s.namespace, typ, filter, inRegion, largePages, s.revealed()) {
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	slices.SortFunc(objects, func(a, b *client.Discovered) int {
		return cmp.Or(cmp.Compare(a.DisplayName, b.DisplayName), bytes.Compare(a.Identity, b.Identity))
	})
	return objects, nil
}

// discovered prints objects as a table.
func (p *printer) discovered(typ string, objects []*client.Discovered) {
	rows := [][]string{{"DISPLAY NAME", "RECORD", "IDENTITY"}}
	for _, o := range objects {
		identity := string(o.Identity)
		if len(o.Redacted) > 0 {
			identity += " (sensitive values left out)"
		}
		rows = append(rows, []string{cmp.Or(o.DisplayName, "-"), cmp.Or(o.Record, "-"), identity})
	}
	p.tableOr(rows, "No "+plain(typ)+" was found.")
}
