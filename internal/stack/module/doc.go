// Package module is the second front end to the stack planner. It reads a Terraform module, and expands it
// into the graph that a document has. It knows no record or caller, and calls no provider.
//
//	source, err := module.Load(path, version, fetch)    // the files, and those of the modules that they call
//	m, err := source.Compile(types, private)            // all the faults that take no inputs
//	graph, err := m.Expand(module.Instance{…}, env)     // for each plan
//
// The errors of Load and Compile are config.Faults, each with its file and line. Those of Expand are a
// document's.
//
// Compile turns every declaration into formulas: expressions, with the declarations that they refer to. It
// refuses a cycle among those, so Expand can build each when it is first needed. As in Terraform, to refer to a
// resource is to depend on all of its instances, and to refer to one output of a module is to depend on no more.
package module
