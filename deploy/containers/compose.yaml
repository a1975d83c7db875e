# docker compose up -d coordinator
# export ULAM_JOIN=$(docker compose exec coordinator ulam invite)
# docker compose up -d --scale worker=3
# docker compose exec -T coordinator ulam submit - --wait < job.json
x-ulam: &ulam
  build:
    context: ../..
    dockerfile: deploy/containers/Containerfile
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  coordinator:
    <<: *ulam
    command: [serve, --no-worker, --listen, 0.0.0.0, --host, coordinator]
    ports: ["127.0.0.1:7741:7741"]
    volumes: ["state:/state"]
  worker:
    <<: *ulam
    command: [worker]
    environment: [ULAM_JOIN]
    depends_on: [coordinator]

volumes:
  state:
