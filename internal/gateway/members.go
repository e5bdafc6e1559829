package gateway

import (
	"context"
	"encoding/hex"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// outline returns as much of a stack's owner as it takes to read its members, or nil. The whole of it
// holds the document, which would cost each page more than its members do.
func (g *Gateway) outline(ctx context.Context, key store.Key) (*record.Record, error) {
	owner, err := g.owners.get(ctx, g.journal, key, func(whole *record.Record) (*record.Record, bool) {
		outline := record.New(whole.UID, key, whole.CreatedAt)
		outline.Notes.Types = whole.Notes.Types
		return outline, true
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return owner, err
}

// Members returns a page of a stack's records.
func (g *Gateway) Members(ctx context.Context, c Call, name string, p Paging) (client.Page[*client.Member], error) {
	owner, err := g.readStackBy(ctx, c, name, g.outline)
	if err != nil {
		return client.Page[*client.Member]{}, err
	}
	return g.members(ctx, c, owner, p)
}

func (g *Gateway) members(ctx context.Context, c Call, owner *record.Record, p Paging) (none client.Page[*client.Member], err error) {
	after, err := p.after(1)
	if err != nil {
		return none, err
	}
	digits, deposed, _ := strings.Cut(after[0], "-")
	address, err := hex.DecodeString(digits)
	if err != nil || !utf8.Valid(address) || strings.ContainsRune(string(address), 0) { // PostgreSQL takes no such text
		return none, errForeignCursor()
	}
	members, neighbours, err := g.journal.MemberPage(ctx, store.MemberFilter{
		Parent: owner.UID, Address: string(address), Past: p.Cursor != "", Deposed: deposed, Limit: p.Limit + 1,
	})
	if err != nil {
		return none, err
	}
	show := func(r *record.Record) *client.Member { return view.Member(c.Catalog, r, neighbours, c.Reveal) }
	return page(members, p.Limit, show, memberCursor), nil
}

func memberCursor(r *record.Record) string {
	cursor := hex.EncodeToString([]byte(r.Address))
	if r.Deposed {
		cursor += "-" + r.UID
	}
	return cursor
}

// Member returns the record at an address in a stack.
func (g *Gateway) Member(ctx context.Context, c Call, name string, address document.Address) (*client.Member, error) {
	owner, err := g.readStackBy(ctx, c, name, g.outline)
	if err != nil {
		return nil, err
	}
	found, neighbours, err := g.journal.MemberPage(ctx, store.MemberFilter{Parent: owner.UID, Address: address.String(), Limit: 1})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 || found[0].Address != address.String() {
		return nil, g.noSuchMember(ctx, owner, address)
	}
	return view.Member(c.Catalog, found[0], neighbours, c.Reveal), nil
}

func (g *Gateway) noSuchMember(ctx context.Context, owner *record.Record, address document.Address) error {
	all, err := g.journal.Members(ctx, owner)
	if err != nil {
		return err
	}
	var addresses []string
	for _, r := range all {
		if below, err := document.ParseAddress(r.Address); err == nil && below.Within(address) {
			return problem.New(problem.NotFound, "%s is a group, so its records are below it, such as %s", address, below)
		}
		addresses = append(addresses, r.Address)
	}
	return problem.New(problem.NotFound, "there is no record at %s%s", address, problem.Suggest(address.String(), addresses))
}
