# The tools, as tools/list gives them. An agent reads all of this before its first call, so every word costs.
arguments:
  - &string {type: string}
  - &boolean {type: boolean}
  - &object {type: object}
  - &strings {type: array, items: {type: string}}
  - &objects {type: array, items: {type: object}}
  - &cursor {type: string, description: The next of the answer before.}
  - &path {type: string, description: A JSON Pointer from omitted. The answer is then its value.}
  - &kind {type: string, enum: [resource, data]}
  - &wait {type: integer, minimum: 0, description: Seconds to wait for it to end. Default 20.}
  - &key {type: string, description: Any new text. A retry with the same one gets the first outcome.}
  - &spec {type: object, description: The attributes that describe_type gives.}
  - &merge {type: boolean, description: Change only what is given. A null inside spec or labels unsets.}
  - &refs {type: object, description: 'Attributes filled from other resources: {"/folder": "folder/root.uid"}.'}
  - &ttl {type: string, description: "Delete it after this long, as in 72h; or never."}
  - &outcome {type: string, enum: [succeeded, running, awaiting_approval]}
  - &value {description: What path leads to.}

tools:
  - name: list_types
    description: List the resource types and data sources that you have a grant for, and your grants, which name your namespaces.
    annotations: {readOnlyHint: true, idempotentHint: true, openWorldHint: false}
    inputSchema:
      type: object
      additionalProperties: false
      properties:
        search: {type: string, description: Words that its name or description must all have.}
        kind: *kind
        cursor: *cursor
    outputSchema:
      type: object
      properties: {items: *objects, total: {type: integer}, grants: *objects, next: *string}

  - name: describe_type
    description: List a type's attributes, one level at a time. Those that are read_only are in its state, and in no spec.
    annotations: {readOnlyHint: true, idempotentHint: true, openWorldHint: false}
    inputSchema:
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: *string
        kind: *kind
        path: {type: string, description: "The path of a nested attribute, as in rule.action."}
        cursor: *cursor
    outputSchema:
      type: object
      properties: {description: *string, regions: *strings, destroy_loses_data: *boolean, attributes: *objects, next: *string}

  - name: list_resources
    description: List a namespace's resources, in brief.
    annotations: {readOnlyHint: true, idempotentHint: true, openWorldHint: false}
    inputSchema:
      type: object
      additionalProperties: false
      required: [namespace]
      properties:
        namespace: *string
        type: *string
        labels: {type: object, description: Only those that have all of these.}
        drifted: *boolean
        cursor: *cursor
    outputSchema:
      type: object
      properties: {items: *objects, next: *string}

  - name: get_resource
    description: Get a resource. Its spec is what was asked for, and its state what the backend last had.
    annotations: {readOnlyHint: true, idempotentHint: true, openWorldHint: true}
    inputSchema:
      type: object
      additionalProperties: false
      required: [namespace, type, name]
      properties:
        namespace: *string
        type: *string
        name: *string
        refresh: {type: boolean, description: "Read the backend first, and report drift."}
        path: *path
        cursor: *cursor
    outputSchema:
      type: object
      properties: {status: *string, spec: *object, state: *object, etag: *string, redacted: *strings, omitted: *strings, value: *value, next: *string}

  - name: read_data
    description: Read a data source.
    annotations: {readOnlyHint: true, idempotentHint: true, openWorldHint: true}
    inputSchema:
      type: object
      additionalProperties: false
      required: [namespace, type]
      properties: {namespace: *string, type: *string, spec: *spec, region: *string, path: *path, cursor: *cursor}
    outputSchema:
      type: object
      properties: {state: *object, redacted: *strings, omitted: *strings, value: *value, next: *string}

  - name: plan_resource
    description: Show what writing or deleting a resource would do, and change nothing.
    annotations: {readOnlyHint: true, idempotentHint: true, openWorldHint: true}
    inputSchema:
      type: object
      additionalProperties: false
      required: [namespace, type, name]
      properties:
        namespace: *string
        type: *string
        name: *string
        spec: *spec
        merge: *merge
        labels: *object
        refs: *refs
        region: *string
        ttl: *ttl
        import_id: *string
        delete: {type: boolean, description: Plan its delete.}
        path: *path
        cursor: *cursor
    outputSchema:
      type: object
      properties: {change: *object, warnings: *strings, needs_approval: *boolean, omitted: *strings, value: *value, next: *string}

  - name: get_operation
    description: Follow a write that is running, or see how it ended. One that awaits approval needs a person.
    annotations: {readOnlyHint: true, idempotentHint: true, openWorldHint: false}
    inputSchema:
      type: object
      additionalProperties: false
      required: [namespace, id]
      properties: {namespace: *string, id: *string, wait: *wait, path: *path, cursor: *cursor}
    outputSchema:
      type: object
      properties:
        status: {type: string, enum: [awaiting_approval, running, succeeded, failed, unknown]}
        progress: *object
        error: *object
        omitted: *strings
        value: *value
        next: *string

  - name: apply_resource
    description: >-
      Create a resource, or change the one of this name. Without merge, an attribute that spec leaves out is unset.
      Unless the outcome is succeeded, follow its operation. get_resource has what is omitted.
    annotations: {readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: true}
    inputSchema:
      type: object
      additionalProperties: false
      required: [namespace, type, name]
      properties:
        namespace: *string
        type: *string
        name: *string
        spec: *spec
        merge: *merge
        labels: *object
        refs: *refs
        region: *string
        ttl: *ttl
        import_id: {type: string, description: Adopt the existing object that has this id.}
        allow_replace: {type: boolean, description: Agree that its object is destroyed and made again.}
        allow_data_loss: {type: boolean, description: Agree that a replacement loses data.}
        if_match: {type: string, description: Only if it still has this etag.}
        idempotency_key: *key
        wait: *wait
    outputSchema:
      type: object
      required: [outcome]
      properties: {outcome: *outcome, operation: *string, state: *object, etag: *string, redacted: *strings, omitted: *strings}

  - name: delete_resource
    description: Destroy a resource's object, with any data in it. Unless the outcome is succeeded, follow its operation.
    annotations: {readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: true}
    inputSchema:
      type: object
      additionalProperties: false
      required: [namespace, type, name]
      properties: {namespace: *string, type: *string, name: *string, if_match: *string, idempotency_key: *key, wait: *wait}
    outputSchema:
      type: object
      required: [outcome]
      properties: {outcome: *outcome, operation: *string}
