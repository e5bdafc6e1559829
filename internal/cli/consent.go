package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/problem"
)

// consent is what the flags agree to in advance.
type consent struct{ destroy, dataLoss bool }

func (c *consent) addFlags(s *session) {
	s.Flags().BoolVar(&c.destroy, "auto-approve", false, "destroy and replace without asking")
	s.Flags().BoolVar(&c.dataLoss, "allow-data-loss", false, "let --auto-approve destroy objects that hold data")
}

// approve shows a plan, and returns an error unless all that it destroys is agreed to.
func (s *session) approve(ctx context.Context, plan *client.Plan, c consent) error {
	if !s.json {
		if s.out.plan(plan); s.out.failure != nil {
			return s.out.failure
		}
	}
	destroyed, lost := addressesWhere(plan, destroys), addressesWhere(plan, losesData)
	switch {
	case c.destroy && lost != nil && !c.dataLoss:
		return fmt.Errorf("the data in %s would be lost, so nothing was changed; to go ahead, add --allow-data-loss", problem.Some(lost))
	case c.destroy || destroyed == nil:
		return nil
	}
	terminal := s.terminal()
	if terminal == nil {
		flags := "--auto-approve"
		if lost != nil && !c.dataLoss {
			flags += " --allow-data-loss"
		}
		return fmt.Errorf("the plan destroys %s, and there is no terminal to ask at; to go ahead, add %s", problem.Some(destroyed), flags)
	}
	defer terminal.Close()
	if s.json || !isTerminal(s.out.w) { // nobody can agree to what they have not seen
		s.err.plan(plan)
	}
	return s.ask(ctx, terminal, "Destroy "+plain(problem.Some(destroyed))+"?")
}

// approveForgetting returns an error unless it is agreed to drop some records.
func (s *session) approveForgetting(ctx context.Context, records string, c consent) error {
	if c.destroy {
		return nil
	}
	terminal := s.terminal()
	if terminal == nil {
		return errors.New("there is no terminal to ask at; to drop " + records + ", add --auto-approve")
	}
	defer terminal.Close()
	return s.ask(ctx, terminal, "Drop "+plain(records)+"?")
}

// terminal is where a person can answer, or nil.
func (s *session) terminal() io.ReadCloser {
	if s.source.file != "-" && isTerminal(s.InOrStdin()) {
		return io.NopCloser(s.InOrStdin())
	}
	if s.source.file == "-" && isTerminal(s.err.w) {
		if tty, err := os.Open("/dev/tty"); err == nil {
			return tty
		}
	}
	return nil
}

func (s *session) ask(ctx context.Context, terminal io.Reader, question string) error {
	if _, err := fmt.Fprintf(s.err.w, "\n%s Only 'yes' approves: ", s.err.paint(bold, question)); err != nil {
		return err
	}
	answer, err := interruptible(ctx, func() (string, error) { return bufio.NewReader(terminal).ReadString('\n') })
	if err != nil {
		s.err.line("")
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case strings.TrimSpace(answer) != "yes":
		return errors.New("not approved; nothing was changed")
	}
	return nil
}
