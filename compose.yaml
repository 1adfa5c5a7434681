# The web page, with its own search engine and cache. `--profile team` adds the team's server.
x-app: &app
  build: { context: ., dockerfile: Containerfile }
  env_file: .env
  volumes: [data:/data]
  extra_hosts: [host.docker.internal:host-gateway]
  restart: unless-stopped

x-services: &services
  SEARXNG_URL: http://searxng:8080
  REDIS_URL: redis://redis:6379

services:
  app:
    <<: *app
    environment:
      <<: *services
      API_TOKEN: ${API_TOKEN:?Set API_TOKEN in .env to a long random text}
    ports: ["127.0.0.1:8000:8000"]
    depends_on: [searxng, redis]

  searxng:
    image: searxng/searxng
    volumes: ["./deploy/searxng.yml:/etc/searxng/settings.yml:ro,z"]
    restart: unless-stopped

  redis:
    image: redis:7-alpine
    restart: unless-stopped

  team:
    <<: *app
    profiles: [team]
    command: [aegra, serve, --config, deploy/aegra.json, --host, 0.0.0.0, --port, "2026"]
    environment:
      <<: *services
      REDIS_BROKER_ENABLED: "true"
      POSTGRES_HOST: postgres
    ports: ["127.0.0.1:2026:2026"]
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 2026, timeout=5); c.request('GET', '/health'); assert c.getresponse().status == 200"]
      start_period: 1m
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }
      searxng: { condition: service_started }

  postgres:
    image: postgres:17-alpine
    profiles: [team]
    environment:
      POSTGRES_DB: aegra
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 3s
    restart: unless-stopped

volumes:
  data:
  postgres:
