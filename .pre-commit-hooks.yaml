# Builds editcast with pip, since `language: rust` cannot install from a Cargo workspace.
- id: editcast
  name: editcast check
  description: Check the translations in the changed files
  entry: editcast check --ignore-unknown
  language: python
  files: &files \.(arb|ftl|json|po|properties|resw|resx|srt|strings|stringsdict|ts|vtt|xcstrings|xlf|xliff|xml|ya?ml)$
  # One process uses all cores, and checks a translation once if its source is named too.
  require_serial: true

- id: editcast-system
  name: editcast check
  description: Check the translations in the changed files, with the editcast on PATH
  entry: editcast check --ignore-unknown
  language: system
  files: *files
  require_serial: true
