package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
)

// eventTypes gives each type of event for the word that a line shows of it.
var eventTypes = map[string]string{
	"created": "tofugate.resource.created", "updated": "tofugate.resource.updated", "deleted": "tofugate.resource.deleted",
	"drifted": "tofugate.resource.drifted", "expired": "tofugate.resource.expired", "applied": "tofugate.stack.applied",
	"failed": "tofugate.operation.failed", "awaiting_approval": "tofugate.operation.awaiting_approval",
}

func eventsCommand() *cobra.Command {
	var follow bool
	var cursor, typ, name string
	s := newSession("events", "List what has happened, or follow it", func(s *session, ctx context.Context, _ []string) error {
		typ = cmp.Or(eventTypes[typ], typ)
		filters := []client.Option{when(typ != "", client.Where("type", typ)), when(name != "", client.Where("name", name))}
		if !follow {
			return s.listEvents(ctx, cursor, filters)
		}
		for e, err := range s.client.Follow(ctx, s.namespace, cursor, filters...) {
			if ctx.Err() != nil { // which is how it is meant to end
				return nil
			}
			if err != nil {
				return err
			}
			if err := s.printEvent(e); err != nil {
				return err
			}
		}
		return nil
	}).inAnyNamespace()
	s.Long = "List the events that are kept, the oldest first, or follow new ones. With no namespace it shows all that you may read.\n" +
		"With --json each is one line, whose id is a cursor."
	s.Example = "  tofugate events -n acme --type database\n  tofugate events --follow --type drifted"
	s.Flags().BoolVar(&follow, "follow", false, "print events as they happen, from now or from --cursor, until interrupted")
	s.Flags().StringVar(&cursor, "cursor", "", "start after the event with this `ID`")
	s.Flags().StringVar(&typ, "type", "", "only those about this type of resource, or of this type of event")
	s.Flags().StringVar(&name, "name", "", "only those about a resource or a stack of this name")
	return s.Command
}

func (s *session) listEvents(ctx context.Context, cursor string, filters []client.Option) error {
	for {
		page, err := s.client.Events(ctx, s.namespace, cursor, append(filters, largePages)...)
		if err != nil || len(page.Items) == 0 {
			return err
		}
		for _, e := range page.Items {
			if err := s.printEvent(e); err != nil {
				return err
			}
		}
		cursor = *page.Next
	}
}

func (s *session) printEvent(e *client.Event) error {
	if s.json {
		return json.NewEncoder(s.out.w).Encode(e)
	}
	operation := ""
	if e.Data.Operation != nil {
		operation = " (" + *e.Data.Operation + ")"
	}
	what := e.Type[strings.LastIndex(e.Type, ".")+1:]
	s.out.line("%s  %-8s  %s  revision %d, by %s", moment(e.Time), plain(what), plain(e.Data.Namespace+"/"+e.Subject), e.Data.Revision, plain(e.Data.By+operation))
	return s.out.failure
}
