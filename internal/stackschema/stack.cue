// A stack's document. Each of its members is held to the type that it names.
#Stack: {
	_#Module
	$schema?:       string
	version?:       1
	on_undeclared?: "destroy" | "keep"
	refresh?:       =~"^(always|never|0|([0-9.]+(ns|us|ms|s|m|h))+)$"
	ttl?:           string | null
	modules?: [string]: _#Module
	values?: {...}
}

// The options of a group. A definition that holds resources embeds it, so that its instances can take $from.
#Group: {
	_#Options
	_#Movable
}

// A string that the gateway evaluates. It may stand for a value of any type.
#Template: =~"[$%]\\{"

_#Module: {
	description?: string
	inputs?: [string]: _#Input | null
	locals?: {...}
	resources?: [_#Name & !~"^(input|local|each|ns|labels)$"]: _#Member
	outputs?: {...}
}

_#Input: {
	type?:        string
	default?:     _
	description?: string
	sensitive?:   bool
	pattern?:     string
	enum?: [...string | number | bool]
	min_length?: int & >=0
	max_length?: int & >=0
	minimum?:    number
	maximum?:    number
}

_#Member: [..._#Member] | _#Declaration

_#Declaration: {
	$type?:      string
	$data?:      string
	$ephemeral?: string
	$module?:    string
	$state?:     _#State
	$items?: [..._#Member]

	// What is to be absent is only looked up, so its attributes may be incomplete.
	if $type != _|_ {
		if $state == _|_ {#Resource[$type]}
		if $state != _|_ {
			if $state == "present" {#Resource[$type]}
			if $state == "absent" {_#ResourceOptions, {[_#Name]: _}}
		}
	}
	if $data != _|_ {#Data[$data]}
	if $ephemeral != _|_ {#Ephemeral[$ephemeral]}
	if $module != _|_ {#Group, {[_#Name]: _}}
	if $items != _|_ {#Group}
	if $type == _|_ && $data == _|_ && $ephemeral == _|_ && $module == _|_ && $items == _|_ {
		#Group
		[_#Name]: _#Member
	}
}

_#Options: {
	// One instance for each key, which sees each.key and each.value.
	$for_each?: [...string | number] | {...} | #Template
	// The addresses of resources or groups that come first.
	$depends_on?: [..._#Address]
	// One of the provider's regions.
	$region?: _#String | null
}

_#Movable: {
	// The address that this had before. Its records move here.
	$from?: _#Address
}

_#ResourceOptions: {
	#Group

	// The id of an existing object to adopt.
	$import?: _#String | number | null
	// absent destroys the object.
	$state?: _#State
	$lifecycle?: {
		create_before_destroy?: bool
		prevent_destroy?:       bool
		ignore_changes?: [...string]
	}
}

_#DataOptions:      #Group
_#EphemeralOptions: _#Options

_#State:   "present" | "absent"
_#Name:    =~"^[^$]"
_#Address: string & !=""
_#Key:     !~"^[$](literal|json)$"

// What only the gateway gives a type.
_#Directive: {$literal!: _} | {$json!: _}
_#Deferred: #Template | _#Directive

_#String: string | _#Directive
_#Number: number | _#Deferred
_#Bool:   bool | _#Deferred
_#JSON: string | {...}
