# `docker compose up`, then open the addresses at the end of the log.
# docs/stack.md lists the variables. This file also loads in docker-compose 1.29.
# Images name their registry for Podman, and mounts end in z for SELinux.

x-container: &container
  restart: on-failure
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 5m, max-file: "2"}

# Only the stack's own names resolve. While a service is down, its name must fail
# soon, and not wait for a bad network or be answered by a captive portal.
x-own-names: &own-names
  dns: [127.0.0.1]
  dns_search: ["."]
  dns_opt: ["timeout:1", "attempts:1"]

x-retrylab: &retrylab
  <<: [*container, *own-names]
  image: ${RETRYLAB_IMAGE:-retrylab:local}
  pull_policy: never
  # Process 1 is immune to signals from inside its container. This keeps retrylab an ordinary process.
  init: true
  read_only: true
  tmpfs: ["/tmp:size=16m"]
  volumes: ["data:/data"]
  # Enough for a process at its fixed caps on connections and requests. A lesson uses a small part of it.
  mem_limit: 1g

# Docker hands the proxy of its own configuration to every container. It cannot reach the stack's names.
x-no-proxy: &no-proxy
  NO_PROXY: "*"
  no_proxy: "*"

x-service-environment: &service-environment
  <<: *no-proxy
  OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
  GOMEMLIMIT: 800MiB

# BusyBox's wget ignores no_proxy, so the health checks turn the proxy off with -Y.
x-health: &health
  interval: 2s
  timeout: 5s
  retries: 5
  start_period: 2m

services:
  loadgen:
    <<: *retrylab
    command:
      - lab
      - --listen=0.0.0.0:18000
      - --otlp-listen=0.0.0.0:4318
      - --gateway=http://gateway:18080
      - --gateway-tls=https://gateway:18443
      - --orders=http://orders:18081
      - --payments=http://payments:18082
      - --public-url=http://${SHARE_IP:-localhost}:${PAGE_PORT:-18000}
      - --public-gateway=http://${SHARE_IP:-localhost}:${GATEWAY_PORT:-18080}
      - --jaeger=http://${SHARE_IP:-localhost}:${JAEGER_PORT:-16686}
      - --grafana=http://${SHARE_IP:-localhost}:${GRAFANA_PORT:-13000}
    environment:
      - OTEL_EXPORTER_OTLP_ENDPOINT=http://collector:4318
      - NO_PROXY=*
      - no_proxy=*
      - GOMEMLIMIT=800MiB
      # Old Compose has no conditional. The second line overrides the first only while SHARE_IP is empty.
      - RETRYLAB_SHARE=true
      - RETRYLAB_SHARE${SHARE_IP:-}=false
    ports: ["${SHARE_IP:-127.0.0.1}:${PAGE_PORT:-18000}:18000"]
    healthcheck:
      <<: *health
      test: [CMD, retrylab, health, "http://127.0.0.1:18000/health"]
    # All traffic starts here, so only the lab has to wait for health. Starting
    # last also puts its addresses at the end of the log.
    depends_on:
      gateway: {condition: service_healthy}
      orders: {condition: service_healthy}
      payments: {condition: service_healthy}
      jaeger: {condition: service_healthy}
      prometheus: {condition: service_healthy}

  gateway:
    <<: *retrylab
    command: [gateway, "--listen=0.0.0.0:18080", "--tls-listen=0.0.0.0:18443", "--orders=http://orders:18081"]
    environment: *service-environment
    ports:
      - ${SHARE_IP:-127.0.0.1}:${GATEWAY_PORT:-18080}:18080
      - 127.0.0.1:${GATEWAY_TLS_PORT:-18443}:18443
      - 127.0.0.1:${GATEWAY_TLS_PORT:-18443}:18443/udp
    healthcheck:
      <<: *health
      test: [CMD, retrylab, health, "http://127.0.0.1:18080/health"]
    depends_on: [orders]

  orders:
    <<: *retrylab
    command: [orders, "--listen=0.0.0.0:18081", "--payments=http://payments:18082"]
    environment: *service-environment
    healthcheck:
      <<: *health
      test: [CMD, retrylab, health, "http://127.0.0.1:18081/health"]
    depends_on: [payments]

  payments:
    <<: *retrylab
    # The first of the four to start builds the image for all of them.
    build:
      context: .
      args:
        GO_IMAGE: ${GO_IMAGE:-docker.io/library/golang:1.27.5-alpine}
        BASE_IMAGE: ${BASE_IMAGE:-scratch}
    command: [payments, "--listen=0.0.0.0:18082"]
    environment: *service-environment
    healthcheck:
      <<: *health
      test: [CMD, retrylab, health, "http://127.0.0.1:18082/health"]
    depends_on: [collector]

  # Its image holds nothing that could make a health check. While it is down, the services drop their spans.
  collector:
    <<: *container
    image: ${COLLECTOR_IMAGE:-docker.io/otel/opentelemetry-collector:0.159.0}
    command: [--config=/etc/retrylab/collector.yaml]
    environment:
      GOMEMLIMIT: 56MiB
      # An exporter that you add for a back end elsewhere still goes through the proxy.
      NO_PROXY: jaeger,loadgen,host.docker.internal,${NO_PROXY:-}
    volumes: ["./collector:/etc/retrylab:ro,z"]
    mem_limit: 96m
    depends_on: [jaeger]

  jaeger:
    <<: *container
    image: ${JAEGER_IMAGE:-quay.io/jaegertracing/jaeger:2.19.0}
    command: [--config=/etc/retrylab/jaeger.yaml]
    environment:
      JAEGER_KEEP: ${JAEGER_KEEP:-10m}
      # Badger's buffers are large and cannot be configured, and the default would double them.
      GOGC: "20"
      GOMEMLIMIT: 512MiB
      # Jaeger would otherwise store a trace of every search.
      OTEL_TRACES_SAMPLER: always_off
    volumes: ["./collector:/etc/retrylab:ro,z", "traces:/tmp"]
    ports: ["${SHARE_IP:-127.0.0.1}:${JAEGER_PORT:-16686}:16686"]
    mem_limit: ${JAEGER_MEMORY:-1g}
    healthcheck:
      <<: *health
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:16686/api/v3/services"]

  prometheus:
    <<: [*container, *own-names]
    image: ${PROMETHEUS_IMAGE:-docker.io/prom/prometheus:v3.13.1}
    command:
      - --config.file=/etc/retrylab/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --enable-feature=exemplar-storage
      - --log.level=warn
    volumes: ["./collector:/etc/retrylab:ro,z", "metrics:/prometheus"]
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-19090}:9090"]
    # Each lane brings some 470 series, which stay in memory for hours. All the lessons take about half of this.
    mem_limit: 384m
    healthcheck:
      <<: *health
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  # Nothing waits for Grafana: `docker compose up loadgen` runs the stack without it.
  grafana:
    <<: *container
    image: ${GRAFANA_IMAGE:-docker.io/grafana/grafana:13.1.0}
    environment:
      <<: *no-proxy
      JAEGER_PUBLIC_URL: http://${SHARE_IP:-localhost}:${JAEGER_PORT:-16686}
    volumes:
      - ./grafana/grafana.ini:/etc/grafana/grafana.ini:ro,z
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro,z
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro,z
      - ./grafana/dashboards:/etc/grafana/dashboards:ro,z
    ports: ["${SHARE_IP:-127.0.0.1}:${GRAFANA_PORT:-13000}:3000"]
    # Grafana asks for at least 512 MB.
    mem_limit: ${GRAFANA_MEMORY:-1g}
    healthcheck:
      <<: *health
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
    depends_on:
      jaeger: {condition: service_healthy}
      prometheus: {condition: service_healthy}

volumes:
  data:
  metrics:
  traces:
