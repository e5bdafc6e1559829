package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/fleet/desired"
	"github.com/tofugate/tofugate/internal/fleet/repo"
)

// checkout is a command that reads a repository on this machine, and needs no gateway.
type checkout struct {
	dir, revision, path string
	json                bool
	out                 io.Writer
}

func checkoutCommand(use, short string, run func(*checkout, []string) error) *cobra.Command {
	c := new(checkout)
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(len(strings.Fields(use)) - 1),
		Long: short + ".\nIt reads commits, never the work tree, and needs no gateway, provider or credential.",
		RunE: func(cmd *cobra.Command, args []string) error {
			c.out = cmd.OutOrStdout()
			return run(c, args)
		},
	}
	cmd.Flags().StringVar(&c.dir, "repo", ".", "the repository's `DIR`")
	cmd.Flags().StringVar(&c.path, "path", ".", "the `DIR` of the fleet's files in the repository")
	cmd.Flags().BoolVar(&c.json, "json", false, "print the result as JSON")
	if !strings.Contains(use, "REV") {
		cmd.Flags().StringVar(&c.revision, "rev", "HEAD", "a branch, a tag or a commit")
	}
	return cmd
}

func (c *checkout) read(revision string) (hash string, r *desired.Repository, err error) {
	commit, err := repo.Local(c.dir, revision, c.path)
	if err != nil {
		return "", nil, err
	}
	r, err = desired.Read(commit.Files)
	return commit.Hash, r, err
}

func (c *checkout) state(namespace string) (hash string, s *desired.State, err error) {
	hash, r, err := c.read(c.revision)
	if err == nil {
		s, err = r.Resolve(namespace)
	}
	return hash, s, err
}

func (c *checkout) states(revision string) (hash string, states map[string]*desired.State, err error) {
	hash, r, err := c.read(revision)
	if err == nil {
		states, err = r.ResolveAll()
	}
	return hash, states, err
}

// resolved is what every answer about one namespace starts with.
type resolved struct {
	Namespace string `json:"namespace"`
	Revision  string `json:"revision"`
}

func (c *checkout) resolve(args []string) error {
	hash, s, err := c.state(args[0])
	if err != nil {
		return err
	}
	return printJSON(c.out, struct {
		resolved
		Document *doc.Node `json:"document"`
	}{resolved{args[0], hash}, s.Document.Tree()})
}

func (c *checkout) explain(args []string) error {
	hash, s, err := c.state(args[0])
	if err != nil {
		return err
	}
	if c.json {
		return printJSON(c.out, struct {
			resolved
			Layers []string         `json:"layers"`
			Fields []desired.Origin `json:"fields"`
		}{resolved{args[0], hash}, append([]string{}, s.Layers...), s.Explain()})
	}
	fmt.Fprintf(c.out, "%s at %s\n", args[0], hash)
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	for _, o := range s.Explain() {
		over := ""
		if len(o.Overrides) > 0 {
			over = ", over " + strings.Join(o.Overrides, ", ")
		}
		fmt.Fprintf(table, "%s\t%s\t%s (%s:%d)%s\n", plain(o.Pointer), plain(string(o.Value.AppendJSON(nil))), o.Layer, plain(o.File), o.Line, over)
	}
	return table.Flush()
}

func (c *checkout) affected(args []string) error {
	var hashes [2]string
	var states [2]map[string]*desired.State
	for i, revision := range args {
		var err error
		if hashes[i], states[i], err = c.states(revision); err != nil {
			return fmt.Errorf("at %s:\n%w", revision, err)
		}
	}
	names := desired.Affected(states[0], states[1])
	if c.json {
		return printJSON(c.out, map[string]any{"from": hashes[0], "to": hashes[1], "namespaces": append([]string{}, names...)})
	}
	for _, name := range names {
		fmt.Fprintln(c.out, name)
	}
	return nil
}

func validateCommand(compile Compiler) *cobra.Command {
	var cmd *cobra.Command
	var file string
	cmd = checkoutCommand("validate", "Check that a commit resolves for every namespace", func(c *checkout, _ []string) error {
		return c.validate(cmd.Context(), compile, file)
	})
	cmd.Long += "\nWith --config, it reads the schemas of that gateway's providers, and checks types and attributes too."
	cmd.Flags().StringVarP(&file, "config", "c", "", "the config `FILE` of the gateway that runs the fleet")
	return cmd
}

// checkTypes checks the namespaces that a fleet of the config covers, or all if it has no fleet. If its
// fleets cover none, that is the wrong config.
func checkTypes(ctx context.Context, compile Compiler, file string, states map[string]*desired.State) error {
	cfg, types, err := compile(ctx, file)
	if err != nil {
		return err
	}
	covered := func(namespace string) bool {
		return len(cfg.Fleets) == 0 || slices.ContainsFunc(cfg.Fleets, func(f *config.Fleet) bool { return f.Covers(namespace) })
	}
	if len(states) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(states)), covered) {
		return fmt.Errorf("no fleet in %s covers any of the commit's namespaces, so no type was checked", file)
	}
	return desired.CheckTypes(states, types, covered)
}

func (c *checkout) validate(ctx context.Context, compile Compiler, configFile string) error {
	hash, states, err := c.states(c.revision)
	if err == nil && configFile != "" {
		err = checkTypes(ctx, compile, configFile, states)
	}
	switch {
	case err != nil:
		return err
	case c.json:
		return printJSON(c.out, map[string]any{"revision": hash, "namespaces": append([]string{}, desired.Affected(nil, states)...)})
	}
	_, err = fmt.Fprintf(c.out, "%s resolves for every namespace (%d)\n", hash, len(states))
	return err
}
