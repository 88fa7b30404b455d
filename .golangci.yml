version: "2"
run:
  build-tags: [e2e]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, durationcheck, errorlint, gocritic, misspell, modernize, nilerr, nolintlint, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    revive:
      rules:
        - name: context-as-argument
        - name: error-naming
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: var-naming
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [mcplug]
