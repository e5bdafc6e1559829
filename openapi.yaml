# The generic routes. A gateway serves this document with typed paths added, which it makes by
# copying the routes for resources and data sources: see internal/openapi.
openapi: 3.0.3
info:
  title: tofugate
  version: "1"
  license: {name: MPL-2.0, url: "https://mozilla.org/MPL/2.0/"}
  description: |
    Terraform and OpenTofu providers as a multi-tenant REST API.

    A body is JSON or YAML. An unknown query parameter or body key is a 400. Every GET also answers
    HEAD, and every answer has an `X-Request-Id`, which is the request's own if it sent a plain one.
    Every error is a `Problem`: switch on its `code`.
servers:
  - url: /
security:
  - bearer: []
tags:
  - {name: Resources, description: "Records of any type, and the objects behind them."}
  - {name: Data sources, description: Lookups that keep no record.}
  - {name: Stacks, description: "Many resources in one document, planned and applied together."}
  - {name: History, description: "Revisions, and events."}
  - {name: Rollouts, description: Writes to many resources at once.}
  - {name: Fleets, description: Desired state from git.}
  - {name: Operations, description: "The audit trail, and the progress of writes."}
  - {name: Discovery, description: "What is served, and to whom."}
  - {name: Replica, description: "The replica that answers. These routes need `admin` on every namespace and type."}
  - {name: Service, description: "The gateway itself. These routes need no token, unless `auth.protect` names them."}

paths:
  /v1/namespaces/{namespace}/resources:
    parameters:
      - $ref: "#/components/parameters/Namespace"
    get:
      operationId: listAllResources
      tags: [Resources]
      summary: List the resources of every type
      description: Only the types that the caller may read are listed.
      parameters:
        - $ref: "#/components/parameters/Label"
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/ResourceStatusFilter"
        - $ref: "#/components/parameters/DriftedFilter"
        - $ref: "#/components/parameters/OutdatedFilter"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of resources.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ResourcePage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/resources/{type}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/TypeName"
    get:
      operationId: listResources
      tags: [Resources]
      summary: List the resources of one type
      parameters:
        - $ref: "#/components/parameters/Label"
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/ResourceStatusFilter"
        - $ref: "#/components/parameters/DriftedFilter"
        - $ref: "#/components/parameters/OutdatedFilter"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of resources.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ResourcePage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
    post:
      operationId: createResource
      tags: [Resources]
      summary: Create or import a resource
      description: |
        With `import_id` or `import_identity`, it adopts an object instead of making one, and needs the `import` grant.
        A name is generated if none is given. To retry safely, send a name or an `Idempotency-Key`.
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowReplace"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ResourceWrite"}
            example: {name: ops, labels: {team: sre}, spec: {length: 2}}
          application/yaml:
            schema: {$ref: "#/components/schemas/ResourceWrite"}
      responses:
        "200":
          description: A dry run.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "201":
          description: Created or adopted.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/resources/{type}/{name}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/TypeName"
      - $ref: "#/components/parameters/ResourceName"
    get:
      operationId: getResource
      tags: [Resources]
      summary: Get a resource
      description: It answers from the record, and calls the provider only for `refresh`.
      parameters:
        - $ref: "#/components/parameters/Refresh"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/ReadIfMatch"
        - $ref: "#/components/parameters/ReadIfNoneMatch"
      responses:
        "200":
          description: The resource.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "304": {$ref: "#/components/responses/NotModified"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: putResource
      tags: [Resources]
      summary: Create, import or change a resource
      description: |
        It makes the object as the body says. With nothing to change, the revision stays the same.
        What a GET showed can be sent back: its read-only fields are ignored, and a sensitive value
        that is left out is kept.
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowReplace"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ResourceWrite"}
            example: {labels: {team: sre}, spec: {length: 2}}
          application/yaml:
            schema: {$ref: "#/components/schemas/ResourceWrite"}
      responses:
        "200":
          description: Changed, as it was already, or a dry run.
          headers:
            ETag: {$ref: "#/components/headers/ETagUnlessDryRun"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "201":
          description: Created or adopted.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}
    patch:
      operationId: patchResource
      tags: [Resources]
      summary: Change part of a resource
      description: The body is a JSON Merge Patch (RFC 7386) over the body of a PUT. One that holds only `ttl` changes the date, and calls no provider.
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowReplace"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ResourcePatch"}
            example: {labels: {team: platform}}
          application/merge-patch+json:
            schema: {$ref: "#/components/schemas/ResourcePatch"}
          application/yaml:
            schema: {$ref: "#/components/schemas/ResourcePatch"}
      responses:
        "200":
          description: Changed, as it was already, or a dry run.
          headers:
            ETag: {$ref: "#/components/headers/ETagUnlessDryRun"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "201":
          description: The record had no object, and now has one.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteResource
      tags: [Resources]
      summary: Delete a resource
      description: It destroys the object and drops the record. An object that was gone already is no error.
      parameters:
        - $ref: "#/components/parameters/Forget"
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowReplace"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200":
          description: A dry run.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "204":
          description: Deleted.
          headers:
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/discover/{type}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/TypeName"
    get:
      operationId: discoverObjects
      tags: [Resources]
      summary: List the objects in the backend
      description: It needs the `import` grant, and records nothing. What the namespace could not import as its own is left out.
      parameters:
        - {name: region, in: query, description: "Left out, it is the default.", schema: {type: string}}
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of objects. It may be short though more follow.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DiscoveredPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}
    post:
      operationId: discoverFilteredObjects
      tags: [Resources]
      summary: List the objects in the backend that a filter picks
      description: As GET, with the provider's own filter for the list as `spec`. Each page needs the same body.
      parameters:
        - {name: region, in: query, description: "Left out, it is the default.", schema: {type: string}}
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/DataQuery"}
            example: {spec: {region: eu-west-1}}
          application/yaml:
            schema: {$ref: "#/components/schemas/DataQuery"}
      responses:
        "200":
          description: A page of objects. It may be short though more follow.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DiscoveredPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/data/{type}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/TypeName"
    get:
      operationId: queryData
      tags: [Data sources]
      summary: Read a data source, with its spec in the query
      description: It is the POST, for a spec that is simple and has no sensitive value.
      parameters:
        - name: spec
          in: query
          description: Attributes by their paths, such as `name` or `tags.env`, and `region`. Repeat one that is a list.
          style: form
          explode: true
          schema: {type: object, additionalProperties: {type: string}}
          example: {name: ops}
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: What the data source gave.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DataResult"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}
    post:
      operationId: readData
      tags: [Data sources]
      summary: Read a data source
      description: It needs the `read` grant, and records nothing.
      parameters:
        - $ref: "#/components/parameters/Reveal"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/DataQuery"}
            example: {spec: {name: ops}}
          application/yaml:
            schema: {$ref: "#/components/schemas/DataQuery"}
      responses:
        "200":
          description: What the data source gave.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DataResult"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/resources/{type}/{name}/tfstate:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/TypeName"
      - $ref: "#/components/parameters/ResourceName"
    post:
      operationId: takeOverInstance
      tags: [Resources]
      summary: Take over a module's instance from a Terraform state
      description: It needs the `import` grant, and changes no object.
      parameters:
        - {name: module, in: query, description: "Where the instance is in the state. Left out, it is the root.", schema: {type: string}, example: module.vpc}
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TakeoverBody"}
          application/yaml:
            schema: {$ref: "#/components/schemas/TakeoverBody"}
      responses:
        "200":
          description: A dry run.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "201":
          description: Taken over.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: exportResourceState
      tags: [Resources]
      summary: Export one resource's state for Terraform
      description: It needs the `admin` and `reveal` grants.
      parameters:
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: The file.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TerraformState"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/resources/{type}/{name}/export:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/TypeName"
      - $ref: "#/components/parameters/ResourceName"
    get:
      operationId: exportResource
      tags: [Resources]
      summary: Export one resource as HCL
      description: A module's instance becomes a call of the module. It needs the `admin` and `reveal` grants.
      parameters:
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: The file.
          content:
            text/plain:
              schema: {type: string}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/resources/{type}/{name}/parts:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/TypeName"
      - $ref: "#/components/parameters/ResourceName"
    get:
      operationId: listParts
      tags: [Stacks]
      summary: List the parts of a blueprint's instance
      description: It needs the `admin` grant.
      parameters:
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of parts.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/MemberPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/resources/{type}/{name}/parts/{address}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/TypeName"
      - $ref: "#/components/parameters/ResourceName"
      - $ref: "#/components/parameters/Address"
    delete:
      operationId: forgetPart
      tags: [Stacks]
      summary: Drop the record of one part of a blueprint's instance
      description: It needs `forget`, and the `admin` and `write` grants. It leaves the object alone, and is the way on from a part that is `unknown`.
      parameters:
        - $ref: "#/components/parameters/Forget"
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200":
          description: A dry run.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "204":
          description: Done.
          headers:
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/stacks:
    parameters:
      - $ref: "#/components/parameters/Namespace"
    get:
      operationId: listStacks
      tags: [Stacks]
      summary: List stacks
      description: Only those whose every type the caller may read are listed.
      parameters:
        - $ref: "#/components/parameters/DriftedFilter"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of stacks.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StackPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/stacks/{stack}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
    get:
      operationId: getStack
      tags: [Stacks]
      summary: Get a stack
      parameters:
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/ReadIfMatch"
        - $ref: "#/components/parameters/ReadIfNoneMatch"
      responses:
        "200":
          description: The stack.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "304": {$ref: "#/components/responses/NotModified"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
    put:
      operationId: applyStack
      tags: [Stacks]
      summary: Plan and apply a document
      description: |
        A plan that deletes or replaces is refused as `destroy_not_allowed`, with the `plan`, unless
        `allow_destroy` is set. A failure holds up only what depends on it, and the next apply carries on.
      parameters:
        - $ref: "#/components/parameters/Input"
        - $ref: "#/components/parameters/Replace"
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowDestroy"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/StackDocument"}
          application/yaml:
            schema: {$ref: "#/components/schemas/StackDocument"}
      responses:
        "200":
          description: Done, or a dry run.
          headers:
            ETag: {$ref: "#/components/headers/ETagUnlessDryRun"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "201":
          description: Done, and the stack is new.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}
    patch:
      operationId: renewStack
      tags: [Stacks]
      summary: Give a stack a new time to live
      description: It changes the date, and calls no provider.
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ttl]
              properties:
                ttl: {type: string, nullable: true, description: "Such as `72h` or `3d`. Null is never."}
            example: {ttl: 72h}
      responses:
        "200":
          description: Done, or a dry run.
          headers:
            ETag: {$ref: "#/components/headers/ETagUnlessDryRun"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteStack
      tags: [Stacks]
      summary: Destroy a stack
      description: It destroys every member, in order. With `forget` it destroys nothing.
      parameters:
        - $ref: "#/components/parameters/Forget"
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowDestroy"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200":
          description: A dry run.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "204":
          description: Done.
          headers:
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/stacks/{stack}/document:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
    get:
      operationId: getStackDocument
      tags: [Stacks]
      summary: Get a stack's document
      description: |
        The last one applied, or else one derived from the records. A value that is not shown stands
        as `{"$redacted": true}`, which no document may hold.
      parameters:
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: The document.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StackDocument"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/stacks/{stack}/plans:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
    post:
      operationId: savePlan
      tags: [Stacks]
      summary: Plan a document, and save the plan
      parameters:
        - $ref: "#/components/parameters/Input"
        - $ref: "#/components/parameters/Replace"
        - $ref: "#/components/parameters/Reveal"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/StackDocument"}
          application/yaml:
            schema: {$ref: "#/components/schemas/StackDocument"}
      responses:
        "201":
          description: The plan.
          headers:
            Location: {$ref: "#/components/headers/Location"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Plan"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/stacks/{stack}/plans/{id}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
      - $ref: "#/components/parameters/PlanID"
    get:
      operationId: getPlan
      tags: [Stacks]
      summary: Get a saved plan
      parameters:
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: The plan, as it was shown when it was saved.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Plan"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/stacks/{stack}/plans/{id}/apply:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
      - $ref: "#/components/parameters/PlanID"
    post:
      operationId: applyPlan
      tags: [Stacks]
      summary: Apply a saved plan
      description: Applying it is the consent. It does what it showed, or is refused as `stale_plan`.
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowDestroy"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200":
          description: Done, or a dry run.
          headers:
            ETag: {$ref: "#/components/headers/ETagUnlessDryRun"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "201":
          description: Done, and the stack is new.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/stacks/{stack}/resources:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
    get:
      operationId: listMembers
      tags: [Stacks]
      summary: List a stack's records
      parameters:
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of records.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/MemberPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/stacks/{stack}/resources/{address}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
      - $ref: "#/components/parameters/Address"
    get:
      operationId: getMember
      tags: [Stacks]
      summary: Get the record at an address
      parameters:
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: The record.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Member"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
    delete:
      operationId: forgetMember
      tags: [Stacks]
      summary: Drop the record at an address
      description: It needs `forget`, and leaves the object alone.
      parameters:
        - $ref: "#/components/parameters/Forget"
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowDestroy"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200":
          description: A dry run.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "204":
          description: Done.
          headers:
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/stacks/{stack}/moves:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
    post:
      operationId: moveMember
      tags: [Stacks]
      summary: Give a record or a group another address
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowDestroy"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Move"}
          application/yaml:
            schema: {$ref: "#/components/schemas/Move"}
      responses:
        "200":
          description: Done, or a dry run.
          headers:
            ETag: {$ref: "#/components/headers/ETagUnlessDryRun"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/stacks/{stack}/imports:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
    post:
      operationId: importMember
      tags: [Stacks]
      summary: Adopt an object into a stack
      description: It needs the `import` grant.
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowDestroy"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Import"}
          application/yaml:
            schema: {$ref: "#/components/schemas/Import"}
      responses:
        "200":
          description: Done, or a dry run.
          headers:
            ETag: {$ref: "#/components/headers/ETagUnlessDryRun"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "201":
          description: Done, and the stack is new.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/stacks/{stack}/tfstate:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
    post:
      operationId: importState
      tags: [Stacks]
      summary: Take over a Terraform state
      description: It needs the `import` grant. A state that cannot be taken whole changes nothing.
      parameters:
        - $ref: "#/components/parameters/Alias"
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowDestroy"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TerraformState"}
          application/yaml:
            schema: {$ref: "#/components/schemas/TerraformState"}
      responses:
        "200":
          description: Done, or a dry run.
          headers:
            ETag: {$ref: "#/components/headers/ETagUnlessDryRun"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "201":
          description: Done, and the stack is new.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: exportStackState
      tags: [Stacks]
      summary: Export a stack's state for Terraform
      description: It needs the `admin` and `reveal` grants.
      parameters:
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: The file.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TerraformState"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/stacks/{stack}/export:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
    get:
      operationId: exportStack
      tags: [Stacks]
      summary: Export a stack as HCL
      description: It needs the `admin` and `reveal` grants.
      parameters:
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: The file.
          content:
            text/plain:
              schema: {type: string}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/export:
    parameters:
      - $ref: "#/components/parameters/Namespace"
    get:
      operationId: exportNamespace
      tags: [Resources]
      summary: Export single resources and blueprint parts as HCL
      description: It needs the `admin` and `reveal` grants.
      parameters:
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: The file.
          content:
            text/plain:
              schema: {type: string}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/tfstate:
    parameters:
      - $ref: "#/components/parameters/Namespace"
    get:
      operationId: exportNamespaceState
      tags: [Resources]
      summary: Export the state of single resources and blueprint parts
      description: It needs the `admin` and `reveal` grants.
      parameters:
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: The file.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TerraformState"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/resources/{type}/{name}/revisions:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/TypeName"
      - $ref: "#/components/parameters/ResourceName"
    get:
      operationId: listRecordRevisions
      tags: [History]
      summary: List a resource's revisions, the newest first
      parameters:
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of revisions, without their states.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RecordRevisionPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/resources/{type}/{name}/revisions/{revision}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/TypeName"
      - $ref: "#/components/parameters/ResourceName"
      - $ref: "#/components/parameters/RevisionNumber"
    get:
      operationId: getRecordRevision
      tags: [History]
      summary: Get one revision of a resource
      parameters:
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: The revision, with its state.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RecordRevision"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/resources/{type}/{name}/revisions/{revision}/restore:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/TypeName"
      - $ref: "#/components/parameters/ResourceName"
      - $ref: "#/components/parameters/RevisionNumber"
    post:
      operationId: restoreRecordRevision
      tags: [History]
      summary: Make a resource as one of its revisions was
      description: |
        It is a PUT of that revision, with its sensitive values. What it changes makes a new revision.
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowReplace"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200":
          description: Restored, as it was already, or a dry run.
          headers:
            ETag: {$ref: "#/components/headers/ETagUnlessDryRun"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resource"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/stacks/{stack}/revisions:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
    get:
      operationId: listStackRevisions
      tags: [History]
      summary: List a stack's revisions, the newest first
      parameters:
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of revisions, without their states.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RecordRevisionPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/stacks/{stack}/revisions/{revision}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
      - $ref: "#/components/parameters/RevisionNumber"
    get:
      operationId: getStackRevision
      tags: [History]
      summary: Get one revision of a stack
      parameters:
        - $ref: "#/components/parameters/Reveal"
      responses:
        "200":
          description: The revision, with its state.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RecordRevision"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/stacks/{stack}/revisions/{revision}/restore:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - $ref: "#/components/parameters/StackName"
      - $ref: "#/components/parameters/RevisionNumber"
    post:
      operationId: restoreStackRevision
      tags: [History]
      summary: Make a stack as one of its revisions was
      description: |
        It is a PUT of that revision, with its sensitive values. What it changes makes a new revision.
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/AllowDestroy"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/Reveal"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200":
          description: Restored, as it was already, or a dry run.
          headers:
            ETag: {$ref: "#/components/headers/ETagUnlessDryRun"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "202":
          description: Still running, or awaiting approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stack"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/events:
    parameters:
      - $ref: "#/components/parameters/Namespace"
    get:
      operationId: listNamespaceEvents
      tags: [History]
      summary: List or follow a namespace's events
      description: |
        Only those of what the caller may read are given, the oldest first. A page starts at the oldest that is
        kept, or after `cursor`. With `Accept: text/event-stream` the answer is a stream, which starts now, or
        after `Last-Event-ID` or `cursor`.
      parameters:
        - $ref: "#/components/parameters/EventTypeFilter"
        - $ref: "#/components/parameters/EventNameFilter"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/LastEventID"
      responses:
        "200":
          description: A page of events, or a stream.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CloudEventPage"}
            text/event-stream:
              schema: {type: string, description: "Each message has an event's `id`, and the event as its `data`. One with no data only moves the cursor."}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "410": {$ref: "#/components/responses/CursorExpired"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/events:
    get:
      operationId: listAllEvents
      tags: [History]
      summary: List or follow the events of every namespace
      description: |
        Only those of what the caller may read are given, the oldest first. A page starts at the oldest that is
        kept, or after `cursor`. With `Accept: text/event-stream` the answer is a stream, which starts now, or
        after `Last-Event-ID` or `cursor`.
      parameters:
        - $ref: "#/components/parameters/EventTypeFilter"
        - $ref: "#/components/parameters/EventNameFilter"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/LastEventID"
      responses:
        "200":
          description: A page of events, or a stream.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CloudEventPage"}
            text/event-stream:
              schema: {type: string, description: "Each message has an event's `id`, and the event as its `data`. One with no data only moves the cursor."}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "410": {$ref: "#/components/responses/CursorExpired"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/rollouts:
    get:
      operationId: listBlueprintRollouts
      tags: [Rollouts]
      summary: List rollouts, the newest first
      description: Only those that the caller could have started are listed, and their `items` are empty.
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of rollouts.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BlueprintRolloutPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
    post:
      operationId: startBlueprintRollout
      tags: [Rollouts]
      summary: Bring the outdated instances of a blueprint up to date
      description: |
        It touches only the namespaces in which the caller has `admin` and `write` for the blueprint.
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/BlueprintRolloutRequest"}
            example: {type: database, namespaces: ["dev-*"], parallel: 8}
      responses:
        "200":
          description: A dry run, with each instance's change.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BlueprintRollout"}
        "202":
          description: Started.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BlueprintRollout"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/rollouts/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getBlueprintRollout
      tags: [Rollouts]
      summary: Get a rollout
      responses:
        "200":
          description: The rollout, which may still be running.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BlueprintRollout"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/rollouts/{id}/cancel:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      operationId: cancelBlueprintRollout
      tags: [Rollouts]
      summary: Cancel a rollout
      description: |
        It starts no more instances, and those that it has started finish.
      responses:
        "200":
          description: The rollout, which may still be running.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BlueprintRollout"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/fleets/{fleet}:
    parameters:
      - $ref: "#/components/parameters/FleetName"
    get:
      operationId: getFleet
      tags: [Fleets]
      summary: Get how a fleet's last pass went
      description: It needs the `admin` grant for every type in the fleet's namespaces.
      responses:
        "200":
          description: The status.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Fleet"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/fleets/{fleet}/sync:
    parameters:
      - $ref: "#/components/parameters/FleetName"
    post:
      operationId: syncFleet
      tags: [Fleets]
      summary: Run a pass now
      description: It needs the `admin` grant for every type in the fleet's namespaces.
      parameters:
        - $ref: "#/components/parameters/AllowDataLoss"
      responses:
        "200":
          description: The status after the pass.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Fleet"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/operations:
    parameters:
      - $ref: "#/components/parameters/Namespace"
    get:
      operationId: listOperations
      tags: [Operations]
      summary: List operations, the newest first
      parameters:
        - name: target
          in: query
          description: A type, or `type/name`.
          schema: {type: string, minLength: 1}
        - name: status
          in: query
          schema: {$ref: "#/components/schemas/OperationStatus"}
        - name: request_id
          in: query
          description: The `X-Request-Id` of the request that started it.
          schema: {type: string, minLength: 1}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of operations.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OperationPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/operations/{id}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getOperation
      tags: [Operations]
      summary: Get an operation, or wait for it
      parameters:
        - name: Prefer
          in: header
          description: "`wait=N` waits up to N seconds for the operation to end."
          schema: {type: string}
      responses:
        "200":
          description: The operation, which may still be running.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Operation"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/operations/{id}/cancel:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      operationId: cancelOperation
      tags: [Operations]
      summary: Cancel an operation
      description: An operation on a stack or a blueprint starts nothing new, and its running calls finish. One that awaits approval is withdrawn.
      responses:
        "200":
          description: The operation, which may still be running.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Operation"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}/operations/{id}/approve:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      operationId: approveOperation
      tags: [Operations]
      summary: Approve a write that awaits approval
      description: |
        With its last approval the write is planned again, and runs if it would do the same. If it then fails, so
        does this request. An approver is never the requester.
      parameters:
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ApprovalComment"}
            example: {comment: Agreed in the change review.}
      responses:
        "200":
          description: The write has succeeded.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Operation"}
        "202":
          description: It is running, or awaits another approval.
          headers:
            Location: {$ref: "#/components/headers/Location"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Operation"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/namespaces/{namespace}/operations/{id}/reject:
    parameters:
      - $ref: "#/components/parameters/Namespace"
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      operationId: rejectOperation
      tags: [Operations]
      summary: Reject a write that awaits approval
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ApprovalComment"}
            example: {comment: It is still in use.}
      responses:
        "200":
          description: The operation, which has failed as `rejected`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Operation"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/validate:
    post:
      operationId: validateStack
      tags: [Stacks]
      summary: Check a document against the served types
      description: |
        It reads no record, stores nothing and calls no provider. The caller needs some grant for each type in
        the document. A required input that is given no value is unknown, and no fault.
      parameters:
        - $ref: "#/components/parameters/Input"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/StackDocument"}
          application/yaml:
            schema: {$ref: "#/components/schemas/StackDocument"}
      responses:
        "200":
          description: No fault was found.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Validation"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/cue:
    get:
      operationId: getCUEDefinitions
      tags: [Discovery]
      summary: Get CUE definitions of a stack's document, and of the types that the caller has a grant for
      parameters:
        - $ref: "#/components/parameters/TypeGlobs"
        - name: package
          in: query
          description: The name of the CUE package.
          schema: {type: string, default: stack}
      responses:
        "200":
          description: One CUE file.
          content:
            text/plain:
              schema: {type: string}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/types:
    get:
      operationId: listTypes
      tags: [Discovery]
      summary: List the types that the caller has a grant for
      parameters:
        - name: limit
          in: query
          description: The most items on a page. Without it, one page holds them all.
          schema: {type: integer, minimum: 1, maximum: 1000}
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: Resource types, then data sources, each by name.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TypePage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/types/{type}:
    parameters:
      - $ref: "#/components/parameters/TypeName"
    get:
      operationId: getType
      tags: [Discovery]
      summary: Get a type, with its schemas
      parameters:
        - name: kind
          in: query
          description: Where a resource type and a data source share the name, the first is given unless this says `data`.
          schema: {$ref: "#/components/schemas/TypeKind"}
      responses:
        "200":
          description: The type.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Type"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/whoami:
    get:
      operationId: whoami
      tags: [Discovery]
      summary: Get the caller and its grants
      responses:
        "200":
          description: Who the gateway takes the caller for.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Identity"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/namespaces:
    get:
      operationId: listNamespaces
      tags: [Discovery]
      summary: List the namespaces with records that the caller may read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of namespaces.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/NamespacePage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/namespaces/{namespace}:
    parameters:
      - $ref: "#/components/parameters/Namespace"
    get:
      operationId: getNamespaceUsage
      tags: [Discovery]
      summary: Count what a namespace holds, and show its quotas
      responses:
        "200":
          description: The counts, which are empty for a namespace that holds nothing.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/NamespaceUsage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
    delete:
      operationId: emptyNamespace
      tags: [Rollouts]
      summary: Destroy all in a namespace
      description: |
        It needs `admin` and `write` on every type. All is planned first, and then deleted, dependents first. Other
        writes there are `busy` meanwhile. A namespace that a fleet manages is refused.
      parameters:
        - {name: confirm, in: query, description: "The namespace's name again. Only a dry run may leave it out.", schema: {type: string}}
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/Forget"
        - $ref: "#/components/parameters/AllowDataLoss"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200":
          description: A dry run.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Plan"}
        "202":
          description: Still running.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
        "204":
          description: The namespace is empty.
          headers:
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "502": {$ref: "#/components/responses/ProviderFailed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/status:
    get:
      operationId: getReplicaStatus
      tags: [Replica]
      summary: Describe the config in force, and the sandbox
      responses:
        "200":
          description: The status.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ReplicaStatus"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/processes:
    get:
      operationId: listProviderProcesses
      tags: [Replica]
      summary: List the provider processes
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of processes, the oldest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ProviderProcessPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /v1/processes/{id}:
    delete:
      operationId: retireProviderProcess
      tags: [Replica]
      summary: Retire a provider process
      description: Its calls finish. New ones go to a successor, for which the secret is fetched anew.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "204":
          description: It takes no new calls.
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Throttled"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /openapi.json:
    get:
      operationId: getOpenAPIJSON
      tags: [Service]
      summary: Get this document, with typed paths, as JSON
      security: []
      parameters:
        - $ref: "#/components/parameters/Types"
      responses:
        "200":
          description: An OpenAPI 3.0.3 document.
          content:
            application/json:
              schema: {type: object, additionalProperties: true}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /openapi.yaml:
    get:
      operationId: getOpenAPIYAML
      tags: [Service]
      summary: Get this document, with typed paths, as YAML
      security: []
      parameters:
        - $ref: "#/components/parameters/Types"
      responses:
        "200":
          description: An OpenAPI 3.0.3 document.
          content:
            application/yaml: {}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /:
    get:
      operationId: getRoot
      tags: [Service]
      summary: Go to the API browser
      security: []
      responses:
        "302":
          description: It is at `/docs`.
          headers:
            Location: {required: true, schema: {type: string}}
        "403": {$ref: "#/components/responses/Forbidden"}

  /docs:
    get:
      operationId: getBrowser
      tags: [Service]
      summary: Open the API browser
      security: []
      parameters:
        - $ref: "#/components/parameters/Types"
        - name: provider
          in: query
          description: Start with this provider's types.
          schema: {type: string}
      responses:
        "200":
          description: Swagger UI, which loads nothing from elsewhere.
          content:
            text/html:
              schema: {type: string}
        "403": {$ref: "#/components/responses/Forbidden"}

  /docs/{file}:
    get:
      operationId: getBrowserFile
      tags: [Service]
      summary: Get a script or a style sheet of the API browser
      security: []
      parameters:
        - {name: file, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The file.
          content:
            text/javascript:
              schema: {type: string}
            text/css:
              schema: {type: string}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}

  /schemas/stack.json:
    get:
      operationId: getStackSchema
      tags: [Service]
      summary: Get the JSON Schema of a stack's document
      description: |
        For editors. It names every served type, and has the attributes of those that `types` selects. Where
        the OpenAPI document needs a token, a request without a valid one gets a schema that knows no type.
      security: []
      parameters:
        - $ref: "#/components/parameters/TypeGlobs"
      responses:
        "200":
          description: The schema.
          content:
            application/schema+json:
              schema: {type: object, additionalProperties: true}
        "400": {$ref: "#/components/responses/Malformed"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}

  /healthz:
    get:
      operationId: getHealth
      tags: [Service]
      summary: Check that the gateway is alive
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
        "403": {$ref: "#/components/responses/Forbidden"}

  /readyz:
    get:
      operationId: getReadiness
      tags: [Service]
      summary: Check that the gateway can take writes
      security: []
      responses:
        "200":
          description: It reaches its store, holds its lease and is not stopping.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}

  /metrics:
    get:
      operationId: getMetrics
      tags: [Service]
      summary: Get Prometheus metrics
      security: []
      responses:
        "200":
          description: The metrics, which name no namespace.
          content:
            text/plain:
              schema: {type: string}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

# A name is used once across these sections, since generators give them one namespace.
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: A static token or an OIDC token. A gateway without `auth` needs none.

  parameters:
    StackName:
      {name: stack, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    FleetName:
      {name: fleet, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    Alias:
      name: alias
      in: query
      description: The region for a provider alias in the state, as `alias=region`.
      schema: {type: array, items: {type: string}}
    PlanID:
      {name: id, in: path, required: true, schema: {type: string}}
    Address:
      name: address
      in: path
      required: true
      description: Such as `api.config`, `zones."us-east"` or `replicas[0]`.
      schema: {type: string}
    Input:
      name: input
      in: query
      description: An input of the document, as `name=value`. It wins over the document's `values`.
      schema: {type: array, items: {type: string}}
    Replace:
      name: replace
      in: query
      description: The address of a resource to replace even if nothing asks for that.
      schema: {type: array, items: {type: string}}
    AllowDestroy:
      name: allow_destroy
      in: query
      description: Lets the plan delete and replace objects.
      schema: {type: boolean}
    Namespace:
      name: namespace
      in: path
      required: true
      description: The tenant. It needs no creating.
      schema: {$ref: "#/components/schemas/Name"}
      example: acme
    TypeName:
      name: type
      in: path
      required: true
      description: The type's name, as `/v1/types` lists it.
      schema: {type: string}
    ResourceName:
      name: name
      in: path
      required: true
      description: The gateway's name for the resource, which never changes.
      schema: {$ref: "#/components/schemas/Name"}
      example: ops
    Limit:
      name: limit
      in: query
      description: The most items on a page. It is 100 unless given.
      schema: {type: integer, minimum: 1, maximum: 1000}
    Cursor:
      name: cursor
      in: query
      description: The `next` of the page before.
      schema: {type: string}
    Label:
      name: label
      in: query
      description: Only resources with each of these labels, given as `key=value`.
      schema: {type: array, maxItems: 16, items: {type: string}}
    ID:
      name: id
      in: query
      description: Only resources whose object has this id.
      schema: {type: string, minLength: 1}
    ResourceStatusFilter:
      name: status
      in: query
      description: Only resources with this status.
      schema: {$ref: "#/components/schemas/ResourceStatus"}
    DriftedFilter:
      name: drifted
      in: query
      description: Only those that have a `drifted_at`, or only those that have none.
      schema: {type: boolean}
    OutdatedFilter:
      name: outdated
      in: query
      description: Only the instances that are `outdated`, or only the resources that are not.
      schema: {type: boolean}
    RevisionNumber:
      {name: revision, in: path, required: true, schema: {type: integer, format: int64, minimum: 1}}
    EventTypeFilter:
      name: type
      in: query
      description: Only events about this type of resource, or `stack`; or only those of this type of event.
      schema: {type: string, minLength: 1}
    EventNameFilter:
      name: name
      in: query
      description: Only events about a resource or a stack of this name.
      schema: {type: string, minLength: 1}
    LastEventID:
      name: Last-Event-ID
      in: header
      description: Where a stream goes on from. It wins over `cursor`.
      schema: {type: string}
    Types:
      name: types
      in: query
      description: Only these resource types and data sources get typed paths. Left empty, none does.
      explode: false
      schema: {type: array, items: {type: string}}
    TypeGlobs:
      name: types
      in: query
      description: Only the types that have these names, or match these globs, are described. Left empty, none is.
      explode: false
      schema: {type: array, items: {type: string}}
    Refresh:
      name: refresh
      in: query
      description: Read the object first, and report `drift` and `in_sync`.
      schema: {type: boolean}
    Reveal:
      name: reveal
      in: query
      description: Include sensitive values. It needs the `reveal` grant, and is audited.
      schema: {type: boolean}
    DryRun:
      name: dry_run
      in: query
      description: Write nothing. Answer 200 with the resource as it would be, and `change`.
      schema: {type: boolean}
    AllowReplace:
      name: allow_replace
      in: query
      description: Let a change destroy the object and make it anew, under the same name.
      schema: {type: boolean}
    AllowDataLoss:
      name: allow_data_loss
      in: query
      description: Needed beside `allow_replace` where destroying the object loses data.
      schema: {type: boolean}
    Forget:
      name: forget
      in: query
      description: Drop the record, and leave the object as it is.
      schema: {type: boolean}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: |
        The same key from the same caller in the same namespace gives the first outcome, or joins
        the running operation, for at least 24 hours. A `retryable` failure does not use it up.
      schema: {type: string, minLength: 1, maxLength: 255}
    IfMatch:
      name: If-Match
      in: header
      description: Write only if the resource has one of these ETags, or with `*`, if it exists.
      schema: {type: string}
    IfNoneMatch:
      name: If-None-Match
      in: header
      description: Write only if the resource has none of these ETags, or with `*`, if it does not exist.
      schema: {type: string}
    ReadIfMatch:
      name: If-Match
      in: header
      description: Answer 412 if a write has changed the resource since each of these ETags was given.
      schema: {type: string}
    ReadIfNoneMatch:
      name: If-None-Match
      in: header
      description: |
        The ETag of the last answer. A read with this header gets an exact ETag, which names the whole
        body, and 304 if it sent that one or `*`. Any other ETag only counts writes, and gets a 200.
      schema: {type: string}
    Prefer:
      name: Prefer
      in: header
      description: |
        `wait=N` answers 202 if the write is unfinished after N seconds, and `respond-async` as soon
        as it has started. The gateway's `wait` is the default and the most.
      schema: {type: string}

  headers:
    ETag:
      description: For `If-Match` and `If-None-Match`. It is never used again, even after a delete.
      required: true
      schema: {type: string, minLength: 3}
    ETagUnlessDryRun:
      description: For `If-Match`. A dry run has none.
      schema: {type: string, minLength: 3}
    Location:
      description: The path of the resource, or in a 202, of the operation.
      required: true
      schema: {type: string}
    Idempotent-Replayed:
      description: True if an earlier request with the same `Idempotency-Key` did the work.
      schema: {type: boolean}
    Retry-After:
      description: The seconds to wait, if the problem is `retryable`.
      schema: {type: integer}
    WWW-Authenticate:
      description: The challenge.
      schema: {type: string}

  responses:
    Failure:
      description: An error. An error rule may give any status from 400 to 599.
      headers:
        Retry-After: {$ref: "#/components/headers/Retry-After"}
        WWW-Authenticate: {$ref: "#/components/headers/WWW-Authenticate"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    NotModified:
      description: The body would be the one that `If-None-Match` names.
      headers:
        ETag: {$ref: "#/components/headers/ETag"}
    Malformed:
      description: The path, the query, a header or the body cannot be read.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unauthenticated:
      description: The token is missing or not valid.
      headers:
        WWW-Authenticate: {$ref: "#/components/headers/WWW-Authenticate"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Forbidden:
      description: No grant allows it, or a gateway without `auth` got a foreign `Origin` or `Host`.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    NotFound:
      description: What the request names does not exist, or belongs to another namespace.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Conflict:
      description: It does not fit what is there now. Only `busy` passes by itself.
      headers:
        Retry-After: {$ref: "#/components/headers/Retry-After"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    CursorExpired:
      description: Events after the cursor are no longer kept.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    PreconditionFailed:
      description: "`If-Match` or `If-None-Match` does not hold."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    TooLarge:
      description: The body is past a limit.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Invalid:
      description: The request can be read, but not carried out. `errors` lists every fault.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Throttled:
      description: The caller, the provider or its backend has too much to do.
      headers:
        Retry-After: {$ref: "#/components/headers/Retry-After"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Internal:
      description: The gateway failed. Its log has the cause under the request id.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    ProviderFailed:
      description: The provider or its backend failed.
      headers:
        Retry-After: {$ref: "#/components/headers/Retry-After"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unavailable:
      description: The store, Vault or the backend cannot be reached, or the gateway is stopping.
      headers:
        Retry-After: {$ref: "#/components/headers/Retry-After"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Timeout:
      description: It took too long.
      headers:
        Retry-After: {$ref: "#/components/headers/Retry-After"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    Name:
      type: string
      pattern: "^[a-z0-9][a-z0-9_-]{0,62}$"
    NextCursor:
      type: string
      nullable: true
      description: The `cursor` for the next page, or null on the last.
    Labels:
      type: object
      description: Text to find resources by. A key has 1 to 128 characters and no `=`.
      maxProperties: 64
      additionalProperties: {type: string, maxLength: 256}
    Refs:
      type: object
      description: |
        Attributes that are filled from other resources in the namespace at each write, and win over
        `spec`. A key is a JSON Pointer into the spec, and a value is `type/name.attribute`.
      maxProperties: 64
      additionalProperties: {type: string}
      example: {/parent_folder_uid: folder/root.uid}
    EntriesPatch:
      type: object
      nullable: true
      description: Entries to set. Null removes one, or all.
      additionalProperties: {type: string, nullable: true}
      x-omitempty: true
    ImportID:
      type: string
      description: The provider's id for an object to adopt. It is ignored once the record holds an object.
      minLength: 1
      maxLength: 8192
    Redacted:
      type: array
      description: JSON Pointers to the sensitive values that were left out.
      items: {type: string}
    Drift:
      type: array
      description: JSON Pointers to what has changed since the last write. Only a `refresh` gives it.
      items: {type: string}
    Warnings:
      type: array
      description: What the provider warned of during this request.
      items: {type: string}
    Spec:
      type: object
      description: What the caller asks for. `/v1/types/{type}` has its schema.
      additionalProperties: true
    SavedSpec:
      type: object
      description: What the caller asked for, less write-only and redacted values.
      additionalProperties: true
    SpecPatch:
      type: object
      description: Attributes to set. Null clears one.
      additionalProperties: true
    State:
      type: object
      description: What the provider last reported. It is empty until there is an object.
      additionalProperties: true

    ResourceStatus:
      type: string
      description: |
        - `failed`: a create left part of an object. The next PUT replaces it, and DELETE destroys it.
        - `missing`: the object is gone. PUT makes it again.
        - `unknown`: a create was interrupted. PUT with `import_id` adopts its object, and DELETE
          with `forget` drops the record.
        - `awaiting_approval`: only in the 202 of a write that needs approval, which shows what it would do.
      enum: [ready, creating, updating, deleting, failed, missing, unknown, awaiting_approval]
    TimeToLive:
      type: string
      nullable: true
      description: How long from this write until it is deleted, such as `72h` or `3d`. Null is never. Left out, its date stays.
      x-omitempty: true
    Resource:
      type: object
      description: One record, and the object behind it.
      required: [namespace, type, name, id, status, revision, labels, spec, state, refs, redacted, warnings, created_at, updated_at]
      properties:
        namespace: {type: string}
        type: {type: string}
        name: {type: string}
        region: {type: string}
        id: {type: string, nullable: true, description: "The provider's id, if it has one to show."}
        status: {$ref: "#/components/schemas/ResourceStatus"}
        revision: {type: integer, format: int64}
        labels: {$ref: "#/components/schemas/Labels"}
        spec: {$ref: "#/components/schemas/SavedSpec"}
        state: {$ref: "#/components/schemas/State"}
        refs: {$ref: "#/components/schemas/Refs"}
        redacted: {$ref: "#/components/schemas/Redacted"}
        drift: {$ref: "#/components/schemas/Drift"}
        in_sync: {type: boolean, description: "Whether a write of the same spec would do nothing. Only a `refresh` gives it, and not if the spec cannot be planned."}
        change: {$ref: "#/components/schemas/Change"}
        outdated: {type: boolean, description: Its blueprint has been edited since its last write.}
        warnings: {$ref: "#/components/schemas/Warnings"}
        operation: {type: string, description: "The one that is writing it, or else the last to change it."}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        observed_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time, description: When it will be deleted.}
        drifted_at: {type: string, format: date-time, description: When a read first saw the drift that a write would now act on.}
    ResourcePage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Resource"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    ResourceWrite:
      type: object
      description: It needs `spec`, or one of `import_id` and `import_identity`, or both.
      properties:
        name: {$ref: "#/components/schemas/Name"}
        region: {type: string, description: "Left out, it is kept, or else the default. A new one is a replacement."}
        labels: {$ref: "#/components/schemas/Labels"}
        spec: {$ref: "#/components/schemas/Spec"}
        import_id: {$ref: "#/components/schemas/ImportID"}
        import_identity: {$ref: "#/components/schemas/ObjectIdentity"}
        refs: {$ref: "#/components/schemas/Refs"}
        ttl: {$ref: "#/components/schemas/TimeToLive"}
    TakeoverBody:
      type: object
      required: [spec, tfstate]
      properties:
        region: {type: string}
        labels: {$ref: "#/components/schemas/Labels"}
        spec: {$ref: "#/components/schemas/Spec"}
        refs: {$ref: "#/components/schemas/Refs"}
        tfstate: {$ref: "#/components/schemas/TerraformState"}
        ttl: {$ref: "#/components/schemas/TimeToLive"}
    ResourcePatch:
      type: object
      description: What is left out stays as it is.
      properties:
        region: {type: string, description: A new one is a replacement.}
        labels: {$ref: "#/components/schemas/EntriesPatch"}
        spec: {$ref: "#/components/schemas/SpecPatch"}
        import_id: {$ref: "#/components/schemas/ImportID"}
        import_identity: {$ref: "#/components/schemas/ObjectIdentity"}
        refs: {$ref: "#/components/schemas/EntriesPatch"}
        ttl: {$ref: "#/components/schemas/TimeToLive"}
    Change:
      type: object
      description: What a write would do to one resource. Its pointers lead into `before` and `after`.
      required: [address, type, action, why, before, after, unknown, redacted, changed, replace_paths, loses_data, moved_from, import_id]
      properties:
        address: {type: string, description: "Its address in its stack, or else the resource's name."}
        type: {type: string}
        action: {type: string, enum: [create, update, replace, delete, release, read, none]}
        why: {type: string}
        before: {type: object, nullable: true, additionalProperties: true, description: The state now.}
        after: {type: object, nullable: true, additionalProperties: true, description: The state as it would be.}
        unknown: {type: array, items: {type: string}, description: What is known only after the apply.}
        redacted: {$ref: "#/components/schemas/Redacted"}
        changed: {type: array, items: {type: string}, description: "What would differ, sensitive values included."}
        replace_paths: {type: array, items: {type: string}, description: What forces a replacement.}
        loses_data: {type: boolean}
        moved_from: {type: string, nullable: true}
        import_id: {type: string, nullable: true}
        depends_on: {type: array, items: {type: string}, description: The addresses that its declaration in a stack refers to.}

    ObjectIdentity:
      type: object
      additionalProperties: true
      description: What the provider knows an object by. In a write it names one to adopt, in place of `import_id`.
    Discovered:
      type: object
      required: [identity, display_name, redacted]
      properties:
        identity: {$ref: "#/components/schemas/ObjectIdentity"}
        display_name: {type: string, description: "The provider's. It need not be unique, and may be empty."}
        region: {type: string}
        record: {type: string, description: "The namespace's record that holds the object, if one does: `type/name`, or a member's address."}
        name: {type: string, description: "The only name that the object can be imported under, if a value rule reads the name."}
        redacted: {type: array, items: {type: string}, description: Pointers to the sensitive values that were left out of `identity`.}
    DiscoveredPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Discovered"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    DataQuery:
      type: object
      additionalProperties: false
      properties:
        region: {type: string, description: "Left out, it is the default."}
        spec: {$ref: "#/components/schemas/Spec"}
    DataResult:
      type: object
      required: [state, redacted, warnings]
      properties:
        state: {$ref: "#/components/schemas/State"}
        redacted: {$ref: "#/components/schemas/Redacted"}
        warnings: {$ref: "#/components/schemas/Warnings"}

    Validation:
      type: object
      required: [unset_inputs]
      properties:
        unset_inputs:
          description: The required inputs that were given no value. What depends on their values was not checked.
          type: array
          items: {type: string}

    StackDocument:
      type: object
      description: "`/schemas/stack.json` has its schema."
      additionalProperties: true
      example:
        version: 1
        resources:
          port: {$type: random_integer, min: 20000, max: 29999}
        outputs:
          url: http://localhost:${port.result}
    Stack:
      type: object
      required: [namespace, name, status, revision, outputs, redacted, summary, warnings, created_at, updated_at]
      properties:
        namespace: {type: string}
        name: {type: string}
        status: {type: string, description: "`ready`, `creating`, `updating`, `deleting`, or `failed` if its last apply did not finish. In a 202, also `awaiting_approval`."}
        revision: {type: integer, format: int64}
        outputs: {type: object, additionalProperties: true}
        redacted: {$ref: "#/components/schemas/Redacted"}
        summary: {$ref: "#/components/schemas/Summary"}
        plan: {$ref: "#/components/schemas/Plan"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        operation: {type: string, description: "The one that is writing it, or else the last to change it."}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time, description: When it will be deleted.}
        drifted_at: {type: string, format: date-time, description: When a read first saw the drift that a write would now act on.}
    StackPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Stack"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    Plan:
      type: object
      description: What an apply would do. If any output would change, `outputs` shows them all as one updated object.
      required: [summary, changes, hints, warnings, edits]
      properties:
        id: {type: string, description: Only a saved plan has one.}
        summary: {$ref: "#/components/schemas/Summary"}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        outputs: {$ref: "#/components/schemas/Change"}
        hints: {type: array, items: {type: string}}
        warnings: {$ref: "#/components/schemas/Warnings"}
        edits: {type: boolean, description: "The stack's own record would change, such as its document or its outputs."}
    Summary:
      type: object
      description: A count of the changes of a plan, or of what the last apply did.
      required: [create, update, replace, delete, release, move, import, skipped]
      properties:
        create: {type: integer}
        update: {type: integer}
        replace: {type: integer}
        delete: {type: integer}
        release: {type: integer}
        move: {type: integer}
        import: {type: integer}
        skipped: {type: integer, description: "Unchanged and fresh enough, so not read."}
    Member:
      type: object
      description: A record in a stack, or a part of a blueprint.
      required: [namespace, type, name, id, status, revision, labels, spec, state, refs, redacted, warnings, created_at, updated_at, address, mode, depends_on, dependents]
      properties:
        namespace: {type: string}
        type: {type: string}
        name: {type: string}
        region: {type: string}
        id: {type: string, nullable: true, description: "The provider's id, if it has one to show."}
        status: {type: string, description: "As a resource's, or `dormant` if the document no longer declares it and its object is kept."}
        revision: {type: integer, format: int64}
        labels: {$ref: "#/components/schemas/Labels"}
        spec: {$ref: "#/components/schemas/SavedSpec"}
        state: {$ref: "#/components/schemas/State"}
        refs: {$ref: "#/components/schemas/Refs"}
        redacted: {$ref: "#/components/schemas/Redacted"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        operation: {type: string, description: "The one that is writing it, or else the last to change it."}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        observed_at: {type: string, format: date-time}
        address: {type: string}
        mode: {type: string, enum: [managed, data]}
        deposed: {type: boolean, description: "It was replaced, and awaits deletion."}
        depends_on: {type: array, items: {type: string}}
        dependents: {type: array, items: {type: string}}
    MemberPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Member"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    Move:
      type: object
      required: [from, to]
      additionalProperties: false
      properties:
        from: {type: string}
        to: {type: string}
    Import:
      type: object
      required: [address, type, import_id]
      additionalProperties: false
      properties:
        address: {type: string}
        type: {type: string}
        import_id: {type: string}
        region: {type: string}

    TerraformState:
      type: object
      description: A state file of version 4.
      additionalProperties: true

    RecordRevision:
      type: object
      description: A resource or a stack as one of its writes left it. A stack's spec is its inputs, and its state is its outputs.
      required: [revision, spec, labels, refs, redacted, subject, operation, at]
      properties:
        revision: {type: integer, format: int64}
        region: {type: string}
        spec: {type: object, additionalProperties: true}
        state: {type: object, additionalProperties: true, description: Left out of lists.}
        document: {type: object, additionalProperties: true, description: "A stack's, if one had been applied."}
        labels: {$ref: "#/components/schemas/Labels"}
        refs: {$ref: "#/components/schemas/Refs"}
        redacted: {$ref: "#/components/schemas/Redacted"}
        subject: {type: string, description: "Who wrote it. It is empty if the first release did, and the operation has expired."}
        operation: {type: string}
        at: {type: string, format: date-time}
    RecordRevisionPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/RecordRevision"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    CloudEvent:
      type: object
      description: It holds no attribute's value.
      required: [specversion, id, source, type, subject, time, datacontenttype, data]
      properties:
        specversion: {type: string}
        id: {type: string, description: Also the cursor to go on from.}
        source: {type: string, description: The path of the namespace.}
        type:
          type: string
          description: |
            `tofugate.resource.` and then `created`, `updated`, `deleted`, `drifted` or `expired`; `tofugate.operation.`
            and then `failed` or `awaiting_approval`; or `tofugate.stack.applied`.
        subject: {type: string, description: "`type/name`, or `stack/name`."}
        time: {type: string, format: date-time}
        datacontenttype: {type: string}
        data:
          type: object
          required: [namespace, type, name, revision, operation, by]
          properties:
            namespace: {type: string}
            type: {type: string}
            name: {type: string}
            revision: {type: integer, format: int64}
            operation: {type: string, nullable: true, description: Null for a drift.}
            by: {type: string, description: The caller's subject.}
    CloudEventPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/CloudEvent"}}
        next: {type: string, description: Where to go on. A page with fewer items than its limit has all that there are for now.}
    BlueprintRolloutRequest:
      type: object
      required: [type]
      properties:
        type: {type: string, description: A blueprint.}
        namespaces: {type: array, minItems: 1, items: {type: string}, description: "Names or globs. Left out, all."}
        labels: {$ref: "#/components/schemas/Labels"}
        parallel: {type: integer, minimum: 1, maximum: 64, default: 1}
        max_failures: {type: integer, minimum: 0, default: 0, description: How many instances may fail before it stops.}
        allow_replace: {type: boolean, description: "Without it, an instance that would lose a part is skipped."}
        allow_data_loss: {type: boolean}
    BlueprintRollout:
      type: object
      required: [type, caller, status, counts, items, created_at, finished_at]
      properties:
        id: {type: string, description: A dry run has none.}
        type: {type: string}
        caller: {type: string}
        status: {type: string, description: "`running`, `succeeded`, `failed` or `canceled`."}
        counts:
          type: object
          required: [total, pending, running, succeeded, failed, skipped, awaiting_approval]
          properties:
            total: {type: integer}
            pending: {type: integer}
            running: {type: integer}
            succeeded: {type: integer}
            failed: {type: integer}
            skipped: {type: integer}
            awaiting_approval: {type: integer}
        items: {type: array, items: {$ref: "#/components/schemas/BlueprintRolloutItem"}}
        error: {$ref: "#/components/schemas/Problem"}
        created_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time, nullable: true}
    BlueprintRolloutPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/BlueprintRollout"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    BlueprintRolloutItem:
      type: object
      required: [namespace, name, status]
      properties:
        namespace: {type: string}
        name: {type: string}
        status: {type: string, description: "`pending`, `running`, `succeeded`, `failed`, `skipped` or `awaiting_approval`."}
        operation: {type: string}
        change: {$ref: "#/components/schemas/Change"}
        error: {$ref: "#/components/schemas/Problem"}
    Fleet:
      type: object
      description: How a fleet's last pass went. A revision is a full commit hash.
      required: [name, mode, revision_attempted, revision_applied, error, namespaces, ignored, synced_at]
      properties:
        name: {type: string}
        mode: {type: string, enum: [observe, enforce]}
        revision_attempted: {type: string, nullable: true, description: The newest commit that was read.}
        revision_applied: {type: string, nullable: true, description: "The commit in force, which is the last that resolved."}
        error: {type: string, nullable: true, description: "Why the repository cannot be read, or its newest commit does not resolve."}
        namespaces: {type: array, items: {$ref: "#/components/schemas/FleetNamespace"}}
        ignored: {type: array, items: {type: string}, description: "Declared, but outside the fleet's namespaces."}
        synced_at: {type: string, format: date-time, nullable: true}
    FleetNamespace:
      type: object
      required: [name, outcome, revision, changes, failures]
      properties:
        name: {type: string}
        outcome: {type: string, enum: [converged, changed, drifted, failed]}
        revision: {type: string}
        changes: {type: array, items: {$ref: "#/components/schemas/FleetChange"}, description: "The first hundred that were made, or would be."}
        error: {type: string}
        operation: {type: string}
        failures: {type: integer, description: In a row.}
        retry_at: {type: string, format: date-time, description: "Until then, only a new commit or a sync tries again."}
    FleetChange:
      type: object
      required: [address, action, why]
      properties:
        address: {type: string}
        action: {type: string}
        why: {type: string}

    OperationStatus:
      type: string
      enum: [running, succeeded, failed, unknown, awaiting_approval]
    Operation:
      type: object
      description: One durable write request, and its entry in the audit trail.
      required: [id, kind, target, caller, request_id, status, progress, created_at, finished_at]
      properties:
        id: {type: string}
        kind: {type: string, description: "Such as `create`, `update`, `replace`, `import`, `delete`, `forget`, `renew`, `expire`, `reveal`, or for a stack `apply` or `move`."}
        target: {type: string, description: "`type/name`, or only the type."}
        caller: {type: string}
        request_id: {type: string}
        status: {$ref: "#/components/schemas/OperationStatus"}
        error: {$ref: "#/components/schemas/Problem"}
        provider_text: {type: string, description: "The provider's error, with secrets scrubbed. Only an `admin` sees it."}
        progress: {$ref: "#/components/schemas/Progress"}
        created_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time, nullable: true}
        approval: {$ref: "#/components/schemas/OperationApproval"}
        change: {$ref: "#/components/schemas/Change"}
        plan: {$ref: "#/components/schemas/Plan"}
    OperationApproval:
      type: object
      description: Only an operation that has needed approval has it. It then has a `change`, or for a stack a `plan`.
      required: [needs, decisions, lapses_at]
      properties:
        goal:
          type: object
          description: What the write asks its record to be, less sensitive values. A delete has none. A stack's spec is its inputs.
          required: [spec, labels, refs]
          properties:
            spec: {type: object, additionalProperties: true}
            document: {type: object, additionalProperties: true}
            labels: {$ref: "#/components/schemas/Labels"}
            refs: {$ref: "#/components/schemas/Refs"}
            ttl: {type: string, description: "A duration or `never`, if the write has one."}
        needs:
          type: array
          description: One of each must still approve.
          items:
            type: object
            required: [subjects, groups]
            properties:
              subjects: {type: array, items: {type: string}}
              groups: {type: array, items: {type: string}}
        decisions:
          type: array
          items:
            type: object
            required: [subject, approved, comment, at]
            properties:
              subject: {type: string}
              approved: {type: boolean}
              comment: {type: string}
              at: {type: string, format: date-time}
        lapses_at: {type: string, format: date-time}
    ApprovalComment:
      type: object
      properties:
        comment: {type: string, maxLength: 1000}
    OperationPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Operation"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    Progress:
      type: object
      description: A count of an operation's steps.
      required: [total, done, failed]
      properties:
        total: {type: integer}
        done: {type: integer}
        failed: {type: integer}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}, description: Left out of lists.}
    Step:
      type: object
      description: One provider call that changes something.
      required: [action, status]
      properties:
        address: {type: string}
        action: {type: string, enum: [create, update, delete]}
        status: {type: string, enum: [pending, running, succeeded, failed, unknown]}
        late_id: {type: string, description: The id of an object that the call reported after the step had been given up on.}

    TypeKind:
      type: string
      enum: [resource, data]
    Type:
      type: object
      description: A resource type or a data source. Lists leave out its schemas.
      required: [name, kind, description, regions, deprecated, destroy_loses_data]
      properties:
        name: {type: string}
        kind: {$ref: "#/components/schemas/TypeKind"}
        provider: {type: string, description: The provider's name in the config.}
        description: {type: string}
        regions: {type: array, items: {type: string}, description: The first is the default.}
        deprecated: {type: boolean}
        destroy_loses_data: {type: boolean}
        spec: {type: object, additionalProperties: true, description: "The schema of a spec, in OpenAPI 3.0's dialect."}
        state: {type: object, additionalProperties: true, description: The schema of a state.}
        identity: {type: object, additionalProperties: true, description: "The schema of an `import_identity`, if the type takes one."}
        filter: {type: object, additionalProperties: true, description: "The schema of a discovery's `spec`, if the type can be listed."}
        definitions: {type: object, additionalProperties: true, description: "What those schemas refer to, as `#/definitions/NAME`."}
    TypePage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Type"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    Identity:
      type: object
      required: [subject, groups, grants]
      properties:
        subject: {type: string}
        groups: {type: array, items: {type: string}}
        grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
    Grant:
      type: object
      description: It allows verbs on the types and in the namespaces that match its globs.
      required: [namespaces, types, allow]
      properties:
        namespaces: {type: array, items: {type: string}}
        types: {type: array, items: {type: string}}
        allow: {type: array, items: {type: string, enum: [read, write, import, reveal, admin, plan]}}
    NamespacePage:
      type: object
      required: [items, next]
      properties:
        items:
          type: array
          items: {type: object, required: [name], properties: {name: {type: string}}}
        next: {$ref: "#/components/schemas/NextCursor"}
    NamespaceUsage:
      type: object
      required: [name, counts, quotas]
      properties:
        name: {type: string}
        counts:
          type: object
          description: By type, of those that the caller may read. Members and parts are included.
          additionalProperties: {type: integer}
        quotas:
          type: array
          items:
            type: object
            required: [types, max, used]
            properties:
              types: {type: array, items: {type: string}, description: "Globs. With none, the quota is for objects of every type."}
              max: {type: integer}
              used: {type: integer, description: It includes what running applies are yet to make.}
    ReplicaStatus:
      type: object
      required: [version, config, sandbox]
      properties:
        version: {type: string}
        config:
          type: object
          required: [digest, loaded_at, error]
          properties:
            digest: {type: string, description: Replicas that have the same config and blueprints in force have the same.}
            loaded_at: {type: string, format: date-time}
            error: {type: string, nullable: true, description: "Why the last reload was refused, if it was."}
        sandbox:
          type: object
          required: [enforced, abi]
          properties:
            enforced: {type: boolean}
            abi: {type: integer, description: "The kernel's version of Landlock, or 0."}
    ProviderProcess:
      type: object
      required: [id, provider, namespace, region, pid, started_at, calls, draining, memory]
      properties:
        id: {type: string}
        provider: {type: string}
        namespace: {type: string, nullable: true, description: Null if all namespaces share the process.}
        region: {type: string, nullable: true}
        pid: {type: integer}
        started_at: {type: string, format: date-time}
        calls: {type: integer, description: Requests that are using it.}
        draining: {type: boolean, description: It takes no new calls.}
        memory: {type: integer, format: int64, description: "Resident bytes, or 0 where that is not known."}
    ProviderProcessPage:
      type: object
      required: [items, next]
      properties:
        items:
          type: array
          items: {$ref: "#/components/schemas/ProviderProcess"}
        next: {$ref: "#/components/schemas/NextCursor"}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ok]}

    Problem:
      type: object
      description: An error, as RFC 9457 writes it.
      required: [type, title, status, code, detail, retryable, request_id, errors]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer, minimum: 400, maximum: 599}
        code:
          type: string
          description: |
            Stable, for programs to switch on. An error rule may bring others than these.

            | Status | Codes |
            |---|---|
            | 400 | `malformed` |
            | 401 | `unauthenticated` |
            | 403 | `forbidden` |
            | 404 | `not_found` |
            | 405 | `method_not_allowed` |
            | 409 | `already_exists`, `replace_required`, `busy`, `in_use`, `outcome_unknown`, `not_served`, `destroy_not_allowed`, `stale_plan`, `quota_exceeded`, `canceled`, `rejected`, `approval_lapsed`, `already_decided` |
            | 410 | `cursor_expired` |
            | 412 | `precondition_failed` |
            | 413 | `too_large` |
            | 422 | `invalid`, `import_not_supported`, `discovery_not_supported`, `idempotency_mismatch` |
            | 429 | `throttled` |
            | 500 | `internal` |
            | 502 | `provider_error`, `upstream_auth`, `value_not_kept`, `interrupted` |
            | 503 | `unavailable` |
            | 504 | `timeout` |
        detail: {type: string}
        retryable: {type: boolean, description: The same request may succeed if it is sent again.}
        request_id: {type: string}
        operation: {type: string, description: The operation that failed.}
        resource: {type: string, description: The path of a record that the failed write left to be dealt with.}
        errors: {type: array, items: {$ref: "#/components/schemas/Fault"}}
        plan: {$ref: "#/components/schemas/Plan"}
      example:
        type: about:blank
        title: Unprocessable Entity
        status: 422
        code: invalid
        detail: "/spec/length: must be a number, not a list"
        retryable: false
        request_id: req_01
        errors: [{pointer: /spec/length, detail: "must be a number, not a list", line: 1, column: 21}]
    Fault:
      type: object
      description: One thing wrong with a request, and its place.
      required: [pointer, detail]
      properties:
        pointer: {type: string, description: A JSON Pointer into the body. It is empty for a fault with no place there.}
        detail: {type: string}
        line: {type: integer}
        column: {type: integer}
