version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [mdoe, flie]
  exclusions:
    presets: [comments, std-error-handling]
formatters:
  enable: [gofmt]
