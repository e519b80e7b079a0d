version: "2"

run:
  tests: true
  build-tags: [browser, compose, external, lessons, soak, stress]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoglobals # lets err* values, compiled patterns and embedded files through
    - gochecknoinits
    - gocritic
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests need globals for their flags, and for what TestMain builds.
      - path: _test\.go
        linters: [gochecknoglobals]
      # A test's helper reads better with a parameter, even one that never varies.
      - path: _test\.go
        linters: [unparam]
      - linters: [gochecknoglobals]
        text: '^Err[A-Z]\w* is a global variable'

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
