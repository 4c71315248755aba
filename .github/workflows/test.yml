name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  engines:
    runs-on: ubuntu-latest
    # The MariaDB under test is Debian 12's.
    container: rust:1.100-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: |
          apt-get update
          apt-get install -y jq procps python3-pip python3-venv
          rustup component add clippy rustfmt
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: .ci/run

  sqlserver:
    runs-on: ubuntu-latest
    services:
      sqlserver:
        image: mcr.microsoft.com/mssql/server:2022-latest
        env:
          ACCEPT_EULA: "Y"
          MSSQL_SA_PASSWORD: Only-for-tests-1
        ports: ["127.0.0.1:1433:1433"]
        options: >-
          --health-cmd "/opt/mssql-tools18/bin/sqlcmd -C -U sa -P Only-for-tests-1 -Q 'SELECT 1'"
          --health-interval 5s --health-retries 30
    steps:
      - uses: actions/checkout@v6
      - run: cargo test --locked live::sqlserver
        env:
          LASTROW_TEST_SQLSERVER_URL: sqlserver://sa:Only-for-tests-1@localhost:1433
