version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [mdoe, flie]
    # The direction of imports; see docs/architecture.md.
    depguard:
      rules:
        below-the-loop:
          files: ["**/stages/internal/**", "!$test"]
          deny:
            - { pkg: "cdist/stages/internal/declare", desc: "only the loop calls a stage" }
            - { pkg: "cdist/stages/internal/expand", desc: "only the loop calls a stage" }
            - { pkg: "cdist/stages/internal/generate", desc: "only the loop calls a stage" }
            - { pkg: "cdist/stages/internal/execute", desc: "only the loop calls a stage" }
        execute:
          files: ["**/stages/internal/execute/**", "**/stages/internal/host/**", "**/stages/internal/queue/**", "!$test"]
          deny:
            - { pkg: "cdist/stages/internal/catalog", desc: "this knows no objects" }
            - { pkg: "cdist/stages/internal/refresh", desc: "this knows no objects" }
        catalog:
          files: ["**/stages/internal/catalog/**", "**/stages/internal/refresh/**", "!$test"]
          deny:
            - { pkg: "cdist/stages/internal/host", desc: "this runs nothing" }
        types:
          files: ["${base-path}/types/**", "!$test"]
          deny:
            - { pkg: "cdist/stages", desc: "imports point down" }
        conf:
          files: ["${base-path}/conf/**", "!$test"]
          deny:
            - { pkg: "cdist/stages", desc: "imports point down" }
            - { pkg: "cdist/types", desc: "imports point down" }
        leaves:
          files: ["${base-path}/internal/**", "${base-path}/cconfig/**", "${base-path}/remote/**", "!$test"]
          deny:
            - { pkg: "cdist/stages", desc: "a leaf imports only cconfig, remote and other leaves" }
            - { pkg: "cdist/conf$", desc: "a leaf imports only cconfig, remote and other leaves" }
            - { pkg: "cdist/conf/", desc: "a leaf imports only cconfig, remote and other leaves" }
            - { pkg: "cdist/types/", desc: "a leaf imports only cconfig, remote and other leaves" }
        leaves-but-the-drivers-contract:
          files: ["${base-path}/internal/**", "${base-path}/cconfig/**", "${base-path}/remote/**", "!**/internal/plan/**", "!$test"]
          deny:
            - { pkg: "cdist/types", desc: "a leaf imports only cconfig, remote and other leaves" }
  exclusions:
    presets: [comments, std-error-handling]
formatters:
  enable: [gofmt]
