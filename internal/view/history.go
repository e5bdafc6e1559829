package view

import (
	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// Revision shows a resource or a stack as one of its writes left it. The type is nil for a stack, and
// where it is no longer served.
func Revision(t *catalog.Type, r journal.Revision, reveal, withState bool) *client.Revision {
	v := catalog.View{Type: t, Reveal: reveal}
	shown := &client.Revision{
		Revision: r.Revision, Region: r.Region, Labels: orEmpty(r.Labels), Refs: orEmpty(r.Refs), Spec: v.Spec(r.Spec).AppendJSON(nil),
		Subject: r.Caller, Operation: r.Operation, At: r.UpdatedAt,
	}
	if withState {
		shown.State = v.State(r.State).AppendJSON(nil)
	}
	if r.Kind() == record.Stack && !r.Notes.Document.Tree.IsNull() {
		shown.Document = Document(r.Record, reveal).AppendJSON(nil)
	}
	shown.Redacted = List(v.Redacted)
	return shown
}

// ApprovalGoal shows an approver what a write would make of a record, beside what its plan shows. The type is nil
// for a stack, and the ttl if the write has none.
func ApprovalGoal(t *catalog.Type, goal *record.Record, ttl *doc.Node) *client.ApprovalGoal {
	shown := Revision(t, journal.Revision{Record: goal}, false, false)
	asked := &client.ApprovalGoal{Spec: shown.Spec, Document: shown.Document, Labels: shown.Labels, Refs: shown.Refs}
	if ttl != nil {
		asked.TTL = "never"
	}
	if !ttl.IsNull() {
		asked.TTL = ttl.Text
	}
	return asked
}

// Event shows an event as a CloudEvent. The type is the API's name for that of its target.
func Event(e store.Event, id, typeName, basePath string) *client.Event {
	return &client.Event{
		SpecVersion: "1.0", ID: id, Source: basePath + "/v1/namespaces/" + e.Target.Namespace, Type: e.Kind,
		Subject: typeName + "/" + e.Target.Name, Time: e.At, DataContentType: "application/json",
		Data: client.EventData{
			Namespace: e.Target.Namespace, Type: typeName, Name: e.Target.Name, Revision: e.Revision, Operation: Optional(e.Operation), By: e.Caller,
		},
	}
}
