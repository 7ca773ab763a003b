# Checks each proposal to team memory.
team-memory:
  image: rust:latest
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - cargo install git-mem --locked
    - git mem check .
