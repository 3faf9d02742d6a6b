version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    # Imports run one way: target, remedy, procfs, sys, ptrace, vmstructs, heap, format, jvm, lookup, attach, analysis, cli,
    # the root, cmd. Each rule keeps a layer out of those before it. A test may import any layer.
    depguard:
      rules:
        remedy:
          files: ["${base-path}/target/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/internal/remedy, desc: it is a later layer}]
        procfs:
          files: ["${base-path}/target/**", "${base-path}/internal/remedy/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/procfs, desc: it is a later layer}]
        sys:
          files: ["${base-path}/{target,procfs}/**", "${base-path}/internal/remedy/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/internal/sys, desc: it is a later layer}]
        ptrace:
          files: ["${base-path}/{target,procfs}/**", "${base-path}/internal/{remedy,sys}/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/ptrace, desc: it is a later layer}]
        vmstructs:
          files: ["${base-path}/{target,procfs,ptrace}/**", "${base-path}/internal/{remedy,sys}/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/vmstructs, desc: it is a later layer}]
        heap:
          files: ["${base-path}/{target,procfs,ptrace,vmstructs}/**", "${base-path}/internal/{remedy,sys}/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/heap, desc: it is a later layer}]
        format:
          files: ["${base-path}/{target,procfs,ptrace,vmstructs,heap}/**", "${base-path}/internal/{remedy,sys}/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/internal/format, desc: it is a later layer}]
        jvm:
          files: ["${base-path}/{target,procfs,ptrace,vmstructs,heap}/**", "${base-path}/internal/{remedy,sys,format}/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/internal/jvm, desc: it is a later layer}]
        lookup:
          files: ["${base-path}/{target,procfs,ptrace,vmstructs,heap}/**", "${base-path}/internal/{remedy,sys,format,jvm}/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/internal/lookup, desc: it is a later layer}]
        attach:
          files: ["${base-path}/{target,procfs,ptrace,vmstructs,heap}/**", "${base-path}/internal/{remedy,sys,format,jvm,lookup}/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/internal/attach, desc: it is a later layer}]
        analysis:
          files: ["${base-path}/{target,procfs,ptrace,vmstructs,heap}/**", "${base-path}/internal/{remedy,sys,format,jvm,lookup,attach}/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/internal/analysis, desc: it is a later layer}]
        cli:
          files: ["${base-path}/{target,procfs,ptrace,vmstructs,heap}/**", "${base-path}/internal/{remedy,sys,format,jvm,lookup,attach,analysis}/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/internal/cli, desc: it is a later layer}]
        root:
          files: ["${base-path}/{target,procfs,ptrace,vmstructs,heap}/**", "${base-path}/internal/{remedy,sys,format,jvm,lookup,attach,analysis,cli}/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa$, desc: it is a later layer}]
        heap-knows-no-source:
          files: ["${base-path}/heap/**", "!$test"]
          list-mode: lax
          allow: [github.com/jsa-tools/jsa/target]
          deny: [{pkg: github.com/jsa-tools/jsa, desc: heap imports nothing but target}]
        testing:
          files: ["!${base-path}/internal/testing/**", "!$test"]
          deny: [{pkg: github.com/jsa-tools/jsa/internal/testing, desc: it is for tests alone}]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-return
        - name: error-naming
        - name: receiver-naming
        - name: unreachable-code
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
