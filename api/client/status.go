package client

import (
	"context"
	"iter"
	"net/http"
	"time"
)

// NamespaceUsage is what a namespace holds, and what it may hold.
type NamespaceUsage struct {
	Name   string         `json:"name"`
	Counts map[string]int `json:"counts"` // by type, of those that the caller may read
	Quotas []Quota        `json:"quotas"`
}

// Quota bounds a namespace's records of some types. With none, it bounds its objects of every type.
type Quota struct {
	Types []string `json:"types"`
	Max   int      `json:"max"`
	Used  int      `json:"used"`
}

// Status describes the replica that answered.
type Status struct {
	Version string        `json:"version"`
	Config  ConfigStatus  `json:"config"`
	Sandbox SandboxStatus `json:"sandbox"`
}

// ConfigStatus describes the config in force.
type ConfigStatus struct {
	Digest   string    `json:"digest"`
	LoadedAt time.Time `json:"loaded_at"`
	Error    *string   `json:"error"` // why the last reload was refused; nil if it was not
}

// SandboxStatus says whether providers are confined.
type SandboxStatus struct {
	Enforced bool `json:"enforced"`
	ABI      int  `json:"abi"` // the kernel's version of Landlock, or 0
}

// Process is a provider's process on the replica that answered.
type Process struct {
	ID        string    `json:"id"`
	Provider  string    `json:"provider"`
	Namespace *string   `json:"namespace"` // nil if all share it
	Region    *string   `json:"region"`
	PID       int       `json:"pid"`
	StartedAt time.Time `json:"started_at"`
	Calls     int       `json:"calls"`
	Draining  bool      `json:"draining"`
	Memory    int64     `json:"memory"` // resident bytes, or 0 where that is not known
}

// Usage counts what a namespace holds, and shows its quotas.
func (c *Client) Usage(ctx context.Context, namespace string) (*NamespaceUsage, error) {
	return call[NamespaceUsage](ctx, c, newRequest(http.MethodGet, nil, "namespaces", namespace))
}

// Status describes the replica that answers. Like Processes and RetireProcess, it takes an admin of everything.
func (c *Client) Status(ctx context.Context) (*Status, error) {
	return call[Status](ctx, c, newRequest(http.MethodGet, nil, "status"))
}

// Processes lists the provider processes of the replica that answers.
func (c *Client) Processes(ctx context.Context) iter.Seq2[*Process, error] {
	return list[Process](ctx, c, nil, "processes")
}

// RetireProcess keeps new calls from a process, which ends when its own have.
func (c *Client) RetireProcess(ctx context.Context, id string) error {
	_, err := c.do(ctx, newRequest(http.MethodDelete, nil, "processes", id))
	return err
}
