# python3 deploy/new_env.py https://backscroll.example.com && docker compose up --detach --build
name: backscroll

x-application: &application
  image: backscroll:0.1.0
  pull_policy: never
  # Any other setting in .env, such as a model's key, reaches the server too.
  env_file: [{path: .env, required: false}]
  environment:
    BACKSCROLL_PUBLIC_URL: ${BACKSCROLL_PUBLIC_URL:?run deploy/new_env.py}
    BACKSCROLL_SECRET_KEY: ${BACKSCROLL_SECRET_KEY:?run deploy/new_env.py}
    BACKSCROLL_MASTER_KEY: ${BACKSCROLL_MASTER_KEY:?run deploy/new_env.py}
    DATABASE_URL: postgresql://backscroll:${POSTGRES_PASSWORD:?run deploy/new_env.py}@postgres/backscroll
    REDIS_URL: redis://:${VALKEY_PASSWORD:?run deploy/new_env.py}@valkey/0
    S3_ENDPOINT_URL: http://seaweedfs:8333
    S3_BUCKET: backscroll
    S3_ACCESS_KEY_ID: backscroll
    S3_SECRET_ACCESS_KEY: ${S3_SECRET_ACCESS_KEY:?run deploy/new_env.py}
    FORWARDED_ALLOW_IPS: "*"  # Only the proxy can reach the web server.
    WEB_CONCURRENCY: ${WEB_CONCURRENCY:-2}
  networks: [edge, stores]
  volumes: [cache:/var/cache/backscroll]
  tmpfs: [/tmp]
  read_only: true
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    prepare: {condition: service_completed_successfully}

x-worker-health: &worker-health
  test: [CMD-SHELL, "celery --app backend.config.celery inspect ping --timeout 10 --destination backscroll@$$HOSTNAME"]
  interval: 60s
  timeout: 30s

x-store: &store
  networks: [stores]
  restart: unless-stopped

services:
  proxy:
    image: caddy:2.11.2
    environment:
      BACKSCROLL_PUBLIC_URL: ${BACKSCROLL_PUBLIC_URL:?run deploy/new_env.py}
    ports: ["80:80", "443:443"]
    networks: [edge]
    volumes: [./deploy/Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    healthcheck: {test: [CMD, nc, -z, 127.0.0.1, "443"], interval: 10s}
    restart: unless-stopped
    depends_on:
      web: {condition: service_healthy}

  prepare:
    <<: *application
    build: {context: ., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [prepare, --wait, "60"]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      valkey: {condition: service_healthy}
      seaweedfs: {condition: service_healthy}

  web:
    <<: *application
    command: [web, --bind, "0.0.0.0:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *application
    command: [worker, pipeline]
    healthcheck: *worker-health

  slow-worker:
    <<: *application
    command: [worker, slow, models]
    cpu_shares: 128
    healthcheck: *worker-health

  beat:
    <<: *application
    command: [beat]

  postgres:
    <<: *store
    image: pgvector/pgvector:0.8.6-pg18
    # A failed statement, and the detail of its error, may quote a transcript.
    command: [postgres, --log_min_error_statement=panic, --log_error_verbosity=terse, --max_connections=200, --shared_buffers=512MB, --random_page_cost=1.1, --jit=off]
    environment:
      POSTGRES_USER: backscroll
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/new_env.py}
    shm_size: 1gb
    volumes: [postgres:/var/lib/postgresql]
    healthcheck: {test: [CMD, pg_isready, --host=127.0.0.1, --username=backscroll], interval: 5s}

  valkey:
    <<: *store
    image: valkey/valkey:9.1.0
    # Nothing is saved: the queue only nudges, and PostgreSQL remembers what is owed.
    command: [valkey-server, --save, "", --maxmemory-policy, noeviction, --requirepass, "${VALKEY_PASSWORD:?run deploy/new_env.py}"]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?run deploy/new_env.py}
    healthcheck: {test: [CMD-SHELL, valkey-cli ping | grep -q PONG], interval: 5s}

  seaweedfs:
    <<: *store
    image: chrislusf/seaweedfs:4.18
    # Only the S3 gateway listens beyond the container: the other ports do not ask for its keys.
    command: [server, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -disableHttp, -s3, -s3.ip.bind=0.0.0.0, -s3.iam=false, -s3.port.iceberg=0, -master.telemetry=false, -master.volumePreallocate=false, -master.volumeSizeLimitMB=1024, -volume.max=10000]
    environment:
      AWS_ACCESS_KEY_ID: backscroll
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_ACCESS_KEY:?run deploy/new_env.py}
    volumes: [blobs:/data]
    healthcheck: {test: [CMD, wget, -qO-, "http://127.0.0.1:8333/healthz"], interval: 5s, start_period: 60s}

networks:
  edge: {}
  stores: {internal: true}

volumes:
  blobs: {}
  cache: {}
  certificates: {}
  postgres: {}
