version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - forcetypeassert
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [artifact, artifacts] # a keyword of procedures
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^float(32|64)$
          msg: the deciding packages use fixed point
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local|LoadLocation)$
          msg: the deciding packages read no clock
    # Imports run one way. Each rule lists all of the project that a layer may import.
    depguard:
      rules:
        deciding:
          files: ["**/internal/{aig,compiled,fixed,modelcheck,sat,prove}/*.go", "**/internal/lang/**", "**/{facts,goals,orders,memory,refusals,runtime,actuators}/*.go", "!$test"]
          deny:
            - { pkg: os, desc: the deciding packages do no I/O }
            - { pkg: net, desc: the deciding packages do no I/O }
            - { pkg: math/rand, desc: the deciding packages are deterministic }
        lang:
          files: ["**/internal/lang/**", "**/internal/compiled/*.go", "**/refusals/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/bridle/bridle/internal/lang, github.com/bridle/bridle/internal/fixed, github.com/bridle/bridle/internal/ids, github.com/bridle/bridle/internal/spell, github.com/bridle/bridle/internal/bom, github.com/bridle/bridle/internal/calendar]
          deny: &project
            - { pkg: github.com/bridle/bridle, desc: imports run one way; see docs/architecture.md }
        languages:
          files: ["**/internal/lang/**", "!$test"]
          deny:
            - { pkg: github.com/bridle/bridle/internal/lang/policylang, desc: the languages share only the expression front end }
            - { pkg: github.com/bridle/bridle/internal/lang/querylang, desc: the languages share only the expression front end }
            - { pkg: github.com/bridle/bridle/internal/lang/procedurelang, desc: the languages share only the expression front end }
            - { pkg: github.com/bridle/bridle/internal/lang/scenariolang, desc: the languages share only the expression front end }
        facts-and-goals:
          files: ["**/{facts,goals}/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/bridle/bridle/internal, github.com/bridle/bridle/refusals, github.com/bridle/bridle/facts]
          deny: *project
        orders-memory-and-prover:
          files: ["**/{orders,memory,actuators}/*.go", "**/internal/prove/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/bridle/bridle/internal, github.com/bridle/bridle/refusals, github.com/bridle/bridle/facts, github.com/bridle/bridle/goals]
          deny: *project
        runtime:
          files: ["**/runtime/*.go", "!$test"]
          deny: &worlds
            - { pkg: github.com/bridle/bridle/sim, desc: worlds stand on the runtime and on recordings }
            - { pkg: github.com/bridle/bridle/actuators/, desc: adapters stand on the runtime and on recordings }
            - { pkg: github.com/bridle/bridle/play, desc: play imports the runtime and recordings }
            - { pkg: github.com/bridle/bridle/viewer, desc: only the command imports the viewer }
        sim:
          files: ["${config-path}/sim/**"]
          deny:
            - { pkg: github.com/bridle/bridle/actuators/, desc: the adapters import sim }
            - &play { pkg: github.com/bridle/bridle/play, desc: play imports sim and the adapters }
            - &viewer { pkg: github.com/bridle/bridle/viewer, desc: only the command imports the viewer }
        adapters:
          files: ["${config-path}/actuators/**"]
          deny: [*play, *viewer]
        play:
          files: ["${config-path}/play/**"]
          deny: [*viewer]
        replays-and-flows:
          files: ["**/replays/**", "**/flows/**", "!$test"]
          deny: *worlds
        below-flows:
          files: ["**/{runtime,replays}/*.go", "!$test"]
          deny:
            - { pkg: github.com/bridle/bridle/flows, desc: flows stand on the runtime and on recordings }
        window:
          files: ["!**/viewer/{window,overlay,internal/input}/*.go", "!**/examples/**"]
          deny:
            - { pkg: github.com/hajimehoshi/ebiten, desc: only the viewer draws }
  exclusions:
    presets: [common-false-positives]
    rules:
      - linters: [forbidigo]
        path-except: ^(internal/(lang/\w+|aig|compiled|modelcheck|sat|prove)|goals|orders|memory|runtime|facts|refusals)/[^/]*\.go$
      # These files convert from and to the host's floats.
      - linters: [forbidigo]
        path: (facts/(value|handle|field_reader|float_list|ids)|runtime/(bind|variables))\.go$
        text: fixed point
      - linters: [forbidigo]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/bridle/bridle]
