// Package cli holds the commands that call a gateway. They reach it through package client alone, so
// whatever they do, another program can do too. With --config, a few do its checks here, with its code.
//
// Results go to standard output. Progress, questions and errors go to standard error.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
)

const defaultURL = "http://127.0.0.1:8080"

// A Compiler reads a gateway's config file, and returns it with the types that it serves.
type Compiler func(ctx context.Context, file string) (*config.Config, *catalog.Catalog, error)

// Commands returns the client's commands, each in its section. Those that take --config use the compiler.
func Commands(compile Compiler) []*cobra.Command {
	return slices.Concat(
		Section("Resources",
			typesCommand(), describeCommand(), listCommand(), getCommand(), putCommand(), patchCommand(), deleteCommand(),
			readCommand(), discoverCommand()),
		Section("Stacks",
			validateStackCommand(compile), cueCommand(compile), planCommand(), applyCommand(), destroyCommand(), whyCommand(), importCommand(), outputCommand(), stateCommand(),
			exportCommand(), fleetCommand(compile)),
		Section("Day two",
			historyCommand(), restoreCommand(), eventsCommand(), driftCommand(), renewCommand(), rolloutCommand(), emptyCommand(),
			approvalsCommand(), approveCommand(), rejectCommand()),
	)
}

const sectionKey = "section"

// Section gives commands the title under which AddBySection puts them.
func Section(title string, commands ...*cobra.Command) []*cobra.Command {
	for _, c := range commands {
		c.Annotations = map[string]string{sectionKey: title}
	}
	return commands
}

// AddBySection gives the root some commands, which its help then lists under their sections' titles.
func AddBySection(root *cobra.Command, commands []*cobra.Command) {
	for _, c := range commands {
		c.GroupID = c.Annotations[sectionKey]
		if c.GroupID != "" && !root.ContainsGroup(c.GroupID) {
			root.AddGroup(&cobra.Group{ID: c.GroupID, Title: c.GroupID + ":"})
		}
		root.AddCommand(c)
	}
}

// Group returns a command that only holds others. It runs, to show its help, so that a misspelt one fails.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	group.RunE = func(c *cobra.Command, _ []string) error { return c.Help() }
	group.AddCommand(commands...)
	return group
}

// exitCode ends a command that has said all that it has to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Exit prints a command's error, unless that has been done, and returns the code to exit with.
func Exit(err error, stderr io.Writer) int {
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	fmt.Fprintln(stderr, err)
	return 1
}

// session is one run of a command: its flags, its gateway and its streams.
type session struct {
	*cobra.Command
	url, token, namespace, color string
	json, reveal, needsNamespace bool
	source                       source
	// completions has, by an argument's name, what replaces its usual completion.
	completions map[string]cobra.CompletionFunc

	client   *client.Client
	out, err *printer
}

// newSession starts a command that calls a gateway. Use names its arguments, an optional one in
// brackets and a repeated one with dots, and so decides how many it takes and how they are completed.
func newSession(use, short string, run func(s *session, ctx context.Context, args []string) error) *session {
	s := &session{Command: &cobra.Command{Use: use, Short: short}}
	s.Args, s.ValidArgsFunction = s.checkArguments, s.completeArgument
	s.RunE = func(_ *cobra.Command, args []string) error {
		if err := s.connect(); err != nil {
			return err
		}
		return s.report(run(s, s.Context(), args))
	}
	flags := s.Flags()
	flags.StringVar(&s.url, "url", "", "the gateway (default $TOFUGATE_URL, or "+defaultURL+")")
	flags.StringVar(&s.token, "token", "", "a bearer token (default $TOFUGATE_TOKEN)")
	flags.BoolVar(&s.json, "json", false, "print the result as JSON")
	flags.StringVar(&s.color, "color", "auto", "auto, always or never")
	s.completeFlag("color", cobra.FixedCompletions([]string{"auto", "always", "never"}, cobra.ShellCompDirectiveNoFileComp))
	return s
}

// inNamespace makes the command need a namespace.
func (s *session) inNamespace() *session {
	s.needsNamespace = true
	return s.inAnyNamespace()
}

// inAnyNamespace lets the command take a namespace.
func (s *session) inAnyNamespace() *session {
	s.Flags().StringVarP(&s.namespace, "namespace", "n", os.Getenv("TOFUGATE_NAMESPACE"), "the namespace, or set $TOFUGATE_NAMESPACE")
	s.completeFlag("namespace", s.completeNamespace)
	return s
}

// ignoringNamespace takes the flag and does not use it, so that one set of flags serves every command.
func (s *session) ignoringNamespace() *session {
	s.inAnyNamespace().Flags().Lookup("namespace").Usage = "not used: every namespace has the same types"
	return s
}

// revealing lets the command show sensitive values.
func (s *session) revealing() *session {
	s.Flags().BoolVar(&s.reveal, "reveal", false, "show sensitive values, which needs the reveal grant")
	return s
}

func (s *session) revealed() client.Option { return when(s.reveal, client.Reveal()) }

func when(holds bool, option client.Option) client.Option {
	if holds {
		return option
	}
	return client.Option{}
}

func (s *session) parameters() []string { return strings.Fields(s.Use)[1:] }

func (s *session) checkArguments(_ *cobra.Command, args []string) error {
	names := s.parameters()
	least := len(names) - strings.Count(s.Use, "[")
	if len(args) < least || len(args) > len(names) && !strings.HasSuffix(s.Use, "...") {
		return fmt.Errorf("usage: %s", s.UseLine())
	}
	return nil
}

func (s *session) dial() *client.Client {
	return &client.Client{
		URL:   cmp.Or(s.url, os.Getenv("TOFUGATE_URL"), defaultURL),
		Token: strings.TrimSpace(cmp.Or(s.token, os.Getenv("TOFUGATE_TOKEN"))),
	}
}

func (s *session) connect() error {
	if s.color != "auto" && s.color != "always" && s.color != "never" {
		return fmt.Errorf("--color must be auto, always or never, not %q", s.color)
	}
	if s.needsNamespace && s.namespace == "" {
		return errors.New("name a namespace, with -n or TOFUGATE_NAMESPACE")
	}
	s.client = s.dial()
	s.out, s.err = newPrinter(s.OutOrStdout(), s.color), newPrinter(s.ErrOrStderr(), s.color)
	return nil
}

// show prints a result: as JSON if that was asked for, and otherwise through text.
func (s *session) show(result any, text func()) error {
	if !s.json {
		text()
		return s.out.failure
	}
	return printJSON(s.out.w, result)
}

func printJSON(w io.Writer, result any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// report prints a failure, with each fault at its place in the document.
func (s *session) report(err error) error {
	if _, said := errors.AsType[exitCode](err); said || err == nil {
		return err
	}
	if awaiting, ok := errors.AsType[*client.AwaitingApproval](err); ok {
		return s.reportAwaiting(awaiting.Operation)
	}
	p, ok := errors.AsType[*client.Problem](err)
	if ok && s.json {
		_ = s.show(p, nil) // it is printed below too
	}
	if ok && p.Code != "" && err.Error() == p.Error() {
		s.err.problem(p, s.source.name())
	} else {
		s.err.notice(red, "Error:", err.Error())
	}
	return exitCode(1)
}

func hasCode(err error, code string) bool {
	p, ok := errors.AsType[*client.Problem](err)
	return ok && p.Code == code
}
