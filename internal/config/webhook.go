package config

import (
	"slices"

	"github.com/tofugate/tofugate/internal/doc"
)

// Webhook is one entry of `webhooks`: a receiver of events.
type Webhook struct {
	Name       string
	Pos        doc.Pos
	URL        string
	SecretFile string
	Namespaces []string // globs
	Events     []string // globs over the events' types
}

// Wants reports whether the receiver is sent an event of a type in a namespace.
func (w *Webhook) Wants(namespace, eventType string) bool {
	return matchAny(w.Namespaces, namespace) && matchAny(w.Events, eventType)
}

// Unmatched lists the globs of Events that match none of these types.
func (w *Webhook) Unmatched(eventTypes []string) []string {
	return slices.DeleteFunc(slices.Clone(w.Events), func(glob string) bool { return matchAny([]string{glob}, eventTypes...) })
}

func readWebhook(v value) (*Webhook, bool) {
	if !ValidName(v.name) {
		v.faultf(v.key, "the webhook name %q must %s", v.name, nameRule)
	}
	w := &Webhook{Name: v.name, Pos: v.key, Namespaces: []string{"*"}, Events: []string{"*"}}
	v.name = "webhook " + v.name
	v.object(keys{
		"url":         into(&w.URL, httpURL),
		"secret_file": into(&w.SecretFile, filePath),
		"namespaces":  into(&w.Namespaces, some(namespaceGlob)),
		"events":      into(&w.Events, some(glob)),
	}, "url", "secret_file")
	return w, true
}
