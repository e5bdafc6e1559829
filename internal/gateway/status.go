package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/tenant"
	"github.com/tofugate/tofugate/internal/view"
)

// needOperator checks for an admin of everything, since what concerns a replica concerns every namespace.
func (c Call) needOperator() error {
	if c.Caller.MayEverywhere(auth.Admin) {
		return nil
	}
	return problem.New(problem.Forbidden, `%s has no admin grant whose namespaces and types are "*"`, c.Caller.Subject)
}

// Status describes this replica.
func (g *Gateway) Status(c Call) (*client.Status, error) {
	if err := c.needOperator(); err != nil {
		return nil, err
	}
	isolation := c.Catalog.Isolation()
	return &client.Status{
		Version: g.Version,
		Config:  client.ConfigStatus{Digest: c.digest(), LoadedAt: c.LoadedAt, Error: g.reloadError.Load()},
		Sandbox: client.SandboxStatus{Enforced: isolation.Enforced, ABI: isolation.ABI},
	}, nil
}

// digest is that of the config's file. With blueprints it covers theirs too.
func (s *Snapshot) digest() string {
	if len(s.Config.Blueprints) == 0 {
		return s.Config.Digest
	}
	sum := sha256.New()
	_, _ = io.WriteString(sum, s.Config.Digest) // a hash takes every write
	for _, b := range s.Config.Blueprints {
		_, _ = io.WriteString(sum, s.Catalog.Resource(b.Name).Blueprint.Digest)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Processes returns a page of this replica's provider processes, the oldest first.
func (g *Gateway) Processes(c Call, p Paging) (none client.Page[*client.Process], err error) {
	if err := c.needOperator(); err != nil {
		return none, err
	}
	after, err := p.after(1)
	if err != nil {
		return none, err
	}
	running := slices.DeleteFunc(g.pool.Processes(), func(r tenant.Running) bool { return r.ID <= after[0] })
	return page(running, p.Limit, showProcess, func(r tenant.Running) string { return r.ID }), nil
}

func showProcess(r tenant.Running) *client.Process {
	return &client.Process{
		ID: r.ID, Provider: r.Key.Provider.Name, Namespace: view.Optional(r.Key.Namespace), Region: view.Optional(r.Key.Region),
		PID: r.PID, StartedAt: r.StartedAt, Calls: r.Calls, Draining: r.Draining, Memory: r.Memory,
	}
}

// RetireProcess keeps new calls from one of this replica's processes, which ends when its own have.
func (g *Gateway) RetireProcess(ctx context.Context, c Call, id string) error {
	if err := c.needOperator(); err != nil {
		return err
	}
	if !g.pool.Retire(id) {
		return problem.New(problem.NotFound, "this replica has no process %.80q", id)
	}
	g.log.InfoContext(ctx, "a process was asked to retire", "process", id, "caller", c.Caller.Subject)
	return nil
}
