// Package tofu runs Terraform and OpenTofu providers as a Go library.
//
// [Start] runs a provider binary and talks to it over the plugin protocol,
// version 5 or 6. No CLI, working directory or state file is involved, and a call
// to a running process costs about a millisecond plus the provider's own work.
//
// A provider does only half of each job, and this package does the half that
// belongs to OpenTofu's core. It builds the proposed state, decides between an
// update and a replacement, holds the provider to its config and its plan, keeps
// write-only values out of state, and carries private data and identity from
// call to call.
//
// # The life of an object
//
// After [Provider.Configure], a change is [Provider.Validate], [Provider.Plan]
// and [Provider.Apply]. The result is an [Object]. Store it with
// [Schema.Encode], and get it back with [Schema.Decode], or with
// [Provider.Upgrade] if the provider has changed since. [Provider.Read]
// refreshes it, and [Provider.Import] adopts one that was made elsewhere.
// [Provider.List] finds such objects, for [Provider.ImportIdentity].
//
// [Provider.ReadData] reads a data source. [Provider.OpenEphemeral] gives a value
// that lasts until it is closed.
//
// # Values
//
// Values are [cty.Value]s. Those passed in carry no marks, and conform to the
// [Block.ImpliedType] of their schema: start from [Block.EmptyValue]. Configs for
// Validate and Plan may hold unknowns. Write-only values appear in no result.
//
// # Errors
//
// A method's [Diagnostics] result holds warnings. When the provider reports
// errors, [errors.As] finds a Diagnostics in the error. [ErrNoAnswer] means that
// the provider's verdict is not known.
//
// Messages that this package composes name paths and never values. A provider's
// own text, such as a diagnostic or a panic trace, is passed on as it is and may
// hold secrets. All its other output is dropped.
//
// # Finding providers
//
// An [Installer] finds or downloads a binary, and [ReadSchema] gives its schema.
// Each may keep a cache on disk. The package keeps no state of objects, and knows
// nothing of tenants, pools or HTTP.
package tofu
