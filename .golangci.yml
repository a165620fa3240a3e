version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, revive, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [teh] # Yee-Whye Teh
  exclusions:
    presets: [std-error-handling]
    rules:
      - text: duplicate struct tag "set" # kong takes one for each variable in a flag's help
        linters: [staticcheck]
formatters:
  enable: [gofmt]
