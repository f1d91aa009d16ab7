name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/lint
        env:
          REQUIRE_ADVISORIES: "1"

  test:
    name: ${{ matrix.command }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        command:
          # As root it runs every test unprivileged, and then the containment tests as root.
          - sudo --preserve-env=CI,HOME env "PATH=$PATH" scripts/test
          - scripts/test-disks
          - scripts/test-install
          - scripts/test-managers
          - scripts/test-power
          - scripts/test-power --btrfs
          - scripts/quickstart
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Let bwrap make user namespaces
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y --no-install-recommends bubblewrap apparmor-profiles
          sudo apparmor_parser --replace /usr/share/apparmor/extra-profiles/bwrap-userns-restrict
      - name: Let the containment probes work outside the jail
        if: contains(matrix.command, 'sudo')
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ matrix.command }}

  kernels:
    name: Linux ${{ matrix.systems }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        systems: ["5.10 6.1", "6.12 6.12-no-landlock", "6.12-aarch64"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: scripts/test-kernels ${{ matrix.systems }}
