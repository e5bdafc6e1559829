version: "2"

run:
  relative-path-mode: cfg
  allow-serial-runners: true
  build-tags: [oracle]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      # Test helpers read and close a body, then hand back the response.
      - {path: _test\.go$, linters: [bodyclose]}

  settings:
    errcheck:
      exclude-functions: ["(*database/sql.Tx).Rollback"]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allow-types-before: "*testing.T,*testing.B,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disable-checks-on-constants, disable-checks-on-methods, disable-stuttering-check]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unexported-return
        - name: var-declaration

    # Imports point only down this list:
    #
    #   cmd, server, cli, api, agent and fleet, webhook, gateway, sweep and feed, openapi and stackschema, view and tfstate,
    #   stack, engine, journal, record, tenant, catalog, builtin, config, rules, tofu, store, vault, api/client, then doc, expr, auth,
    #   logs, problem, retry, fair, sandbox, packed and batch.
    #
    # Each rule is named for what it guards, and `files` lists the packages below that.
    # internal/e2e sees everything.
    depguard:
      rules:
        server:
          files:
            - "${base-path}/{api,rules,tofu,store,vault}/**"
            - "${base-path}/internal/{cli,agent,fleet,webhook,gateway,sweep,feed,openapi,stackschema,view,tfstate,stack,engine,journal,record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/internal/server", desc: imports point only down}]
        cli:
          files:
            - "${base-path}/{api,rules,tofu,store,vault}/**"
            - "${base-path}/internal/{agent,fleet,webhook,gateway,sweep,feed,openapi,stackschema,view,tfstate,stack,engine,journal,record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/internal/cli", desc: imports point only down}]
        api:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{agent,fleet,webhook,gateway,sweep,feed,openapi,stackschema,view,tfstate,stack,engine,journal,record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/api$", desc: imports point only down}]
        fleet:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{webhook,gateway,sweep,feed,openapi,stackschema,view,tfstate,stack,engine,journal,record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny:
            - {pkg: "github.com/tofugate/tofugate/internal/agent", desc: imports point only down}
            - {pkg: "github.com/tofugate/tofugate/internal/fleet", desc: imports point only down}
        webhook:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{gateway,sweep,feed,openapi,stackschema,view,tfstate,stack,engine,journal,record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/internal/webhook", desc: imports point only down}]
        gateway:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{sweep,feed,openapi,stackschema,view,tfstate,stack,engine,journal,record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/internal/gateway", desc: imports point only down}]
        sweep:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{openapi,stackschema,view,tfstate,stack,engine,journal,record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny:
            - {pkg: "github.com/tofugate/tofugate/internal/sweep", desc: imports point only down}
            - {pkg: "github.com/tofugate/tofugate/internal/feed", desc: imports point only down}
        openapi:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{view,tfstate,stack,engine,journal,record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny:
            - {pkg: "github.com/tofugate/tofugate/internal/openapi", desc: imports point only down}
            - {pkg: "github.com/tofugate/tofugate/internal/stackschema", desc: imports point only down}
        view:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{stack,engine,journal,record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny:
            - {pkg: "github.com/tofugate/tofugate/internal/view", desc: imports point only down}
            - {pkg: "github.com/tofugate/tofugate/internal/tfstate", desc: imports point only down}
        stack:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{engine,journal,record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/internal/stack", desc: imports point only down}]
        engine:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{journal,record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/internal/engine", desc: imports point only down}]
        journal:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{record,tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/internal/journal", desc: imports point only down}]
        record:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{tenant,catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/internal/record", desc: imports point only down}]
        tenant:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{catalog,builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/internal/tenant", desc: imports point only down}]
        catalog:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{builtin,config,doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/internal/catalog", desc: imports point only down}]
        config:
          files:
            - "${base-path}/{rules,tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/internal/config", desc: imports point only down}]
        rules:
          files:
            - "${base-path}/{tofu,store,vault,api/client}/**"
            - "${base-path}/internal/{doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/rules", desc: imports point only down}]
        tofu:
          files:
            - "${base-path}/{store,vault,api/client}/**"
            - "${base-path}/internal/{doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/tofu", desc: imports point only down}]
        store:
          files:
            - "${base-path}/{vault,api/client}/**"
            - "${base-path}/internal/{doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/store", desc: imports point only down}]
        vault:
          files:
            - "${base-path}/api/client/**"
            - "${base-path}/internal/{doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/vault", desc: imports point only down}]
        client:
          files:
            - "${base-path}/internal/{doc,expr,auth,logs,problem,retry,fair,sandbox,packed,batch}/**"
          deny: [{pkg: "github.com/tofugate/tofugate/api/client", desc: imports point only down}]

        tofu-stands-alone:
          files: ["${base-path}/tofu/**"]
          list-mode: lax
          allow:
            - github.com/tofugate/tofugate/tofu
            - github.com/tofugate/tofugate/internal/test
          deny: [{pkg: "github.com/tofugate/tofugate", desc: tofu imports nothing else of ours}]
        client-has-no-server:
          files: ["${base-path}/api/client/**"]
          list-mode: lax
          allow:
            - github.com/tofugate/tofugate/api/client
            - github.com/tofugate/tofugate/internal/test
          deny: [{pkg: "github.com/tofugate/tofugate", desc: the client imports nothing of the server}]
        test-packages:
          files: ["$all", "!$test", "!${base-path}/internal/{e2e,testenv,testgateway,testprovider}/**"]
          deny:
            - {pkg: "github.com/tofugate/tofugate/internal/e2e", desc: only tests import this}
            - {pkg: "github.com/tofugate/tofugate/internal/test", desc: only tests import this}
