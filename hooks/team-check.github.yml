# Checks each proposal to team memory. GitHub, Gitea and Forgejo run this file.
name: Team memory
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo install git-mem --locked
      - run: git mem check --github .
