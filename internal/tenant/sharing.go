package tenant

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/tofugate/tofugate/internal/doc"
)

// backends names what a process reaches in two ways. The first follows the secret's location, and
// so survives a rotation. The second follows the settings, and so finds one secret kept in two
// places. Stored claims are made from these names, so their form must not change.
func backends(key Key, at location, fingerprint string) []string {
	source, namespace := cmp.Or(key.Provider.Binary.Source, key.Provider.Name), "" // a bare path has no source
	if key.Provider.NamesNamespace() {
		namespace = key.Namespace
	}
	return []string{
		digest(append([]string{"location", source, namespace, key.Region, at.kind}, at.words...)...),
		digest("settings", source, namespace, fingerprint),
	}
}

func digest(parts ...string) string {
	var text []byte
	for _, part := range parts {
		text = fmt.Appendf(text, "%d:%s", len(part), part)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// SharesCredentials reports whether b acts with a's credentials, and so can reach the same objects.
// That is so for one provider that has no credentials, or if the secrets are in the same place,
// have the same fields apart from the public ones, or yield the same config and environment. It is
// false if b's secret is gone. It starts no process, and its errors never name b.
func (p *Pool) SharesCredentials(ctx context.Context, a, b Key) (bool, error) {
	provider := a.Provider
	if provider.Name != b.Provider.Name {
		return false, nil
	}
	atA, errA := locate(a)
	atB, errB := locate(b)
	if errA == nil && errB == nil && slices.Equal(atA.words, atB.words) {
		return true, nil
	}
	fieldsB, err := p.peek(ctx, b)
	if errors.Is(err, ErrNoNamespace) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	fieldsA, err := p.peek(ctx, a)
	if err != nil {
		return false, err
	}
	var public []string
	if provider.Credentials != nil { // a's config may be older than b's
		public = provider.Credentials.Public
	}
	if private := fieldsA.Without(public...); len(private.Fields) > 0 && doc.Equal(private, fieldsB.Without(public...)) {
		return true, nil
	}
	// A secret that yields no settings reaches nothing.
	setupA, errA := provider.Setup(a.Namespace, a.Region, fieldsA)
	setupB, errB := provider.Setup(b.Namespace, b.Region, fieldsB)
	return errA == nil && errB == nil && setupA.Fingerprint == setupB.Fingerprint, nil
}

// peek returns the fields of a key's secret, and keeps nothing. The secret in hand stands in where
// a lookup would issue another, or fails.
func (p *Pool) peek(ctx context.Context, key Key) (*doc.Node, error) {
	var inHand *secret
	p.mu.Lock()
	if t := p.tenants[key.address()]; t != nil && t.secret.usable() {
		inHand = t.secret
	}
	p.mu.Unlock()
	if inHand != nil && inHand.issued() {
		return inHand.fields, nil
	}

	fresh, err := p.sources.fetch(ctx, key)
	if err != nil {
		if inHand != nil && !errors.Is(err, ErrNoNamespace) {
			return inHand.fields, nil
		}
		return nil, err
	}
	if fresh.lease != nil {
		fresh.lease.Release(context.WithoutCancel(ctx))
	}
	return fresh.fields, nil
}
