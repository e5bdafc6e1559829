package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	wire "github.com/tofugate/tofugate/api/client"
)

// This file holds the events against what is known without them: what callers were told, the audit
// trail, and the records with their revisions. A record is named by its path, as "plain/resources/object/a".

const (
	chaosCreated = "tofugate.resource.created"
	chaosUpdated = "tofugate.resource.updated"
	chaosDeleted = "tofugate.resource.deleted"
	chaosApplied = "tofugate.stack.applied"
	chaosFailed  = "tofugate.operation.failed"
)

// chaosRevision is a revision as an event, an answer or a history tells of it.
type chaosRevision struct {
	Revision  int64  `json:"revision"`
	Operation string `json:"operation"`
}

// chaosAcknowledged is a write whose caller was told that it was made.
type chaosAcknowledged struct {
	chaosRevision // zero for a delete
	record        string
}

// acknowledge notes a write's final answer, if it is a success.
func (run *chaosRun) acknowledge(method, path string, r *reply) {
	if r.status >= 300 {
		return
	}
	var write chaosAcknowledged
	write.record, _, _ = strings.Cut(path, "?")
	if method == http.MethodPost {
		write.record += "/" + chaosField(r, "/name")
	}
	if method != http.MethodDelete {
		if err := json.Unmarshal([]byte(r.body), &write.chaosRevision); err != nil {
			run.t.Errorf("%v: %s", err, r)
		}
	}
	run.mu.Lock()
	defer run.mu.Unlock()
	run.acknowledged = append(run.acknowledged, write)
}

// checkStandingRecords compares each record and its history with its events. It runs before the
// records are deleted, since their revisions go with them.
func (run *chaosRun) checkStandingRecords(c *client) {
	told := map[string][]chaosRevision{}
	for record, events := range chaosByRecord(run.readPages()) {
		told[record] = chaosRevisionsTold(events)
	}
	for _, ns := range run.namespaces {
		standing := slices.Concat(chaosList[wire.Resource](c, ns+"/resources"), chaosList[wire.Resource](c, ns+"/stacks"))
		chaosEach(standing, func(r wire.Resource) {
			record := chaosPath(ns, r.Type, r.Name)
			history := chaosList[chaosRevision](c, record+"/revisions")
			slices.Reverse(history)
			if !slices.Equal(history, told[record]) || int64(len(history)) != r.Revision {
				run.violated("a record's revisions are those that its events tell of",
					"%s is at revision %d, with the history %v, but its events tell of %v", record, r.Revision, history, told[record])
			}
			run.checkRevisionsHideSecrets(c, record, history)
		})
		for _, r := range standing {
			delete(told, chaosPath(ns, r.Type, r.Name))
		}
	}
	for record, revisions := range told {
		if len(revisions) > 0 {
			run.violated("a record's revisions are those that its events tell of", "%s is gone, but its events leave it with %v", record, revisions)
		}
	}
}

// chaosRevisionsTold is the history that a record's events leave it with, the oldest first.
func chaosRevisionsTold(events []*wire.Event) (revisions []chaosRevision) {
	for _, e := range events {
		switch e.Type {
		case chaosDeleted:
			revisions = nil
		case chaosCreated, chaosUpdated, chaosApplied:
			revisions = append(revisions, chaosRevision{e.Data.Revision, chaosOperationOf(e)})
		}
	}
	return revisions
}

// checkEvents runs once every record has been deleted.
func (run *chaosRun) checkEvents(c *client, events []*wire.Event) {
	for _, e := range events {
		run.count("events", e.Type)
	}
	byRecord := chaosByRecord(events)
	for record, its := range byRecord {
		run.checkSequence(record, its)
	}
	for _, write := range run.acknowledged {
		run.checkAnnounced(write, byRecord[write.record])
	}
	run.checkAuditTrail(c, events)
}

// checkSequence requires that a record's events count its revisions from 1, and then tell of its end.
func (run *chaosRun) checkSequence(record string, events []*wire.Event) {
	var revision int64
	for _, e := range events {
		wantType, wantRevision := chaosUpdated, revision+1
		switch {
		case e.Type == chaosFailed:
			continue
		case e.Type == chaosDeleted:
			wantType, wantRevision = chaosDeleted, revision
		case e.Data.Type == "stack":
			wantType = chaosApplied
		case revision == 0:
			wantType = chaosCreated
		}
		if e.Type != wantType || e.Data.Revision != wantRevision {
			run.violated("a record's events skip and repeat no revision", "%s has %s", record, chaosBrief(events))
			return
		}
		revision = wantRevision
		if e.Type == chaosDeleted {
			revision = 0
		}
	}
	if revision != 0 {
		run.violated("the end of a record has an event", "%s has %s", record, chaosBrief(events))
	}
}

// checkAnnounced looks for an acknowledged write among its record's events. No client uses a name again
// after a delete, so that is the record's last change.
func (run *chaosRun) checkAnnounced(write chaosAcknowledged, events []*wire.Event) {
	changes := slices.DeleteFunc(slices.Clone(events), func(e *wire.Event) bool { return e.Type == chaosFailed })
	found := 0
	for i, e := range changes {
		switch {
		case e.Type == chaosDeleted:
			if write.Revision == 0 && i == len(changes)-1 {
				found++
			}
		case write.chaosRevision == chaosRevision{e.Data.Revision, chaosOperationOf(e)}:
			found++
		}
	}
	if found != 1 {
		run.violated("every acknowledged write has one event", "%+v has %d among %s", write, found, chaosBrief(events))
	}
}

// checkAuditTrail requires of each operation the events that its end calls for, and of each event an operation.
func (run *chaosRun) checkAuditTrail(c *client, events []*wire.Event) {
	byOperation := map[string][]*wire.Event{}
	for _, e := range events {
		byOperation[chaosOperationOf(e)] = append(byOperation[chaosOperationOf(e)], e)
	}
	for _, ns := range run.namespaces {
		for _, op := range chaosList[wire.Operation](c, ns+"/operations") {
			var types []string
			for _, e := range byOperation[op.ID] {
				types = append(types, e.Type)
				if e.Data.Namespace != ns || e.Subject != op.Target || e.Data.By != op.Caller {
					run.violated("an event names its operation's target and caller", "%s is of %s", quote(e), quote(op))
				}
			}
			if !slices.ContainsFunc(chaosEventsAllowed(op), func(allowed []string) bool { return slices.Equal(allowed, types) }) {
				run.violated("an operation has the events of its outcome", "%v for %s in %s", types, quote(op), ns)
			}
			delete(byOperation, op.ID)
		}
	}
	for _, strays := range byOperation {
		run.violated("every event has an operation", "%s", quote(strays))
	}
}

// chaosEventsAllowed lists the sequences of events that an operation may have. Its kind does not say
// whether it makes a record's first revision: an update does, after a create whose rollback did not
// finish. checkSequence holds that to the revision's number.
func chaosEventsAllowed(op wire.Operation) [][]string {
	object, stack := strings.HasPrefix(op.Target, "object/"), strings.HasPrefix(op.Target, "stack/")
	switch {
	case op.Kind == "reveal":
		return [][]string{nil}
	case op.Status != "succeeded":
		return [][]string{{chaosFailed}}
	case op.Kind == "delete" || op.Kind == "forget":
		return [][]string{{chaosDeleted}}
	case stack:
		return [][]string{{chaosApplied}}
	case object && op.Kind != "update":
		// Its outcome may have been unknown until a late result came.
		return [][]string{{chaosCreated}, {chaosUpdated}, {chaosFailed, chaosCreated}, {chaosFailed, chaosUpdated}}
	}
	return [][]string{{chaosCreated}, {chaosUpdated}}
}

// chaosPath is the path of a record. A stack's type is "stack", or empty.
func chaosPath(namespace, typeName, name string) string {
	if typeName == "stack" || typeName == "" {
		return namespace + "/stacks/" + name
	}
	return namespace + "/resources/" + typeName + "/" + name
}

func chaosByRecord(events []*wire.Event) map[string][]*wire.Event {
	byRecord := map[string][]*wire.Event{}
	for _, e := range events {
		record := chaosPath(e.Data.Namespace, e.Data.Type, e.Data.Name)
		byRecord[record] = append(byRecord[record], e)
	}
	return byRecord
}

func chaosOperationOf(e *wire.Event) string {
	if e.Data.Operation == nil {
		return ""
	}
	return *e.Data.Operation
}

// chaosBrief is some events of one record, for a message.
func chaosBrief(events []*wire.Event) string {
	var texts []string
	for _, e := range events {
		texts = append(texts, fmt.Sprint(e.Type, " ", e.Data.Revision, " by ", chaosOperationOf(e)))
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// chaosList reads every page of a list.
func chaosList[T any](c *client, path string) (items []T) {
	for cursor := ""; ; {
		var page wire.Page[T]
		must(c.t, json.Unmarshal([]byte(c.get(path+"?limit=200"+cursor).is(200).body), &page))
		items = append(items, page.Items...)
		if page.Next == nil {
			return items
		}
		cursor = "&cursor=" + *page.Next
	}
}
