# export REDIS_PASSWORD=$(openssl rand -hex 24)
# docker compose -f deploy/compose.yaml up --detach --build --scale worker=2
name: nonobatch

services:
  redis:
    image: redis:7.4-alpine
    user: redis
    # The settings come on standard input, which keeps the password off the command line.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        requirepass "$$REDIS_PASSWORD"
        appendonly yes
        appendfsync everysec
        save ""
        maxmemory $$REDIS_MAXMEMORY
        maxmemory-policy noeviction
        END
    environment:
      REDIS_PASSWORD: ${REDIS_PASSWORD:?set REDIS_PASSWORD to letters and digits}
      REDIS_MAXMEMORY: ${REDIS_MAXMEMORY:-1gb}
    ports:
      - ${REDIS_ADDRESS:-127.0.0.1}:6379:6379 # for workers elsewhere, give a private network's address
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, 'REDISCLI_AUTH="$$REDIS_PASSWORD" redis-cli ping | grep -q PONG']
      interval: 2s
      retries: 60
    restart: unless-stopped

  worker:
    image: nonobatch:1.2.0
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [worker, --concurrency, "${WORKER_CONCURRENCY:-2}", --health-file, /tmp/health]
    environment:
      NONOBATCH_BROKER: redis://:${REDIS_PASSWORD}@redis:6379/0
    depends_on:
      redis:
        condition: service_healthy
    healthcheck:
      test: [CMD-SHELL, "find /tmp/health -mmin -1 | xargs -r cat | grep -q ready"]
      interval: 10s
      start_period: 5m
    init: true
    cap_drop: [ALL]
    stop_grace_period: 30s
    restart: unless-stopped

  # Started only with --profile server. It refuses to listen until NONOBATCH_TOKEN is set.
  server:
    profiles: [server]
    image: nonobatch:1.2.0
    command: [serve, --data, /data, --host, 0.0.0.0, --port, "8000"]
    environment:
      NONOBATCH_BROKER: redis://:${REDIS_PASSWORD}@redis:6379/0
      NONOBATCH_TOKEN: ${NONOBATCH_TOKEN:-}
    ports:
      - ${SERVER_ADDRESS:-127.0.0.1}:8000:8000
    volumes:
      - runs:/data
    depends_on:
      redis:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 5m
    init: true
    cap_drop: [ALL]
    stop_grace_period: 30s
    restart: unless-stopped

volumes:
  redis:
  runs:
