// Package document is the pure half of stacks: it reads a stack's document, expands it into a graph
// of resources, and evaluates their attributes. It knows no provider, type, record or clock, so it
// cannot tell whether a type or an attribute exists.
//
// # From a tree to a spec
//
//	d, err := document.Parse(root)                    // needs no inputs; ParseBlueprint for a blueprint
//	inputs, err := d.Bind(d.Values, "/values", texts) // or d.Bind(spec, "/spec", nil)
//	g, err := d.Expand(document.Env{Namespace: "acme", Inputs: inputs, Resolve: resolve})
//	moves, err := g.Moves(records)
//	pass := g.NewPass(valueOf)                        // one to plan, and another to apply
//	for _, n := range g.Nodes {                       // or side by side, each after its DependsOn
//		spec, err := pass.Evaluate(n)
//	}
//	outputs, err := pass.Outputs()
//
// Every error but a Resolver's own is a *problem.Problem, Invalid or TooLarge. It lists the faults
// that were found, up to 200, each with its pointer, line and column, and its address in the detail.
// A Document and a Graph never change, and a Pass is safe for concurrent use.
//
// # Members
//
// Under `resources`, an object with $type, $data or $ephemeral is a resource, one with $module is an
// instance of a module, and any other is a group. A list of members is written as it is, or as
// {$items: […]} where it needs options. Every member takes $for_each, $depends_on and $region, and
// hands the last two down; all but an ephemeral value take $from. Only a $type takes $import,
// $lifecycle and $state. Templates work in attributes, a module's arguments, locals, outputs,
// $for_each, $region and $import, and never in keys.
//
// # References
//
// A reference starts at the top of its own document or module, and depends on just what its static
// steps lead to. Those go through groups, lists, a module's members and outputs, the objects and
// lists written in locals, and values that are nothing but another reference. An input or output
// with a type or checks is read whole. The index [each.key] is static, so g[each.key].x names a
// sibling inside the repeated group g. Any other computed index depends on all that it could pick.
// A key that a $for_each lacks is a fault, unless try, can or a condition guards the reference. An
// absent resource cannot be named, and its group leaves it out.
//
// A YAML scalar keeps its text where it is written as an attribute, or given for a string input. One
// that a template reads is a value, so a local of 1.10 is the number 1.1.
//
// # Moves
//
// A $from is relative to the innermost module instance or repeated group around it. The longest
// $from that covers a record takes it, and the $from of a module's member then applies in turn.
// Two with one source are refused, and so is a source that is still declared: that rules out swaps
// and chains, and makes a finished $from harmless.
//
// # Expressions
//
// To write a graph in another language, walk the [Expr] of each node and output. To read one from
// another, as package module does, use a [Builder].
package document
