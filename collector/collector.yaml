# The OpenTelemetry Collector: spans come in from the services and go out to Jaeger and the lab.

receivers:
  otlp:
    protocols:
      http:
        endpoint: 0.0.0.0:4318

processors:
  # Refuses spans before the container's limit, set in compose.yaml, is reached.
  memory_limiter:
    check_interval: 250ms
    limit_mib: 72
    spike_limit_mib: 12
  batch:
    timeout: 200ms
    send_batch_size: 512
    send_batch_max_size: 512

exporters:
  otlp_http/jaeger:
    endpoint: http://jaeger:4318
    <<: &delivery
      # Compression only costs time between containers on one machine.
      compression: none
      # A small queue, so that a dead receiver cannot use up the memory that the other needs.
      # With several senders, Jaeger can group its commits, of which it makes one a span.
      sending_queue: {sizer: items, queue_size: 10000, num_consumers: 8}
      retry_on_failure: {initial_interval: 250ms, max_interval: 2s, max_elapsed_time: 15s}
  otlp_http/lab:
    endpoint: http://loadgen:4318
    <<: *delivery

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, batch]
      exporters: [otlp_http/jaeger, otlp_http/lab]
  telemetry:
    logs: {level: warn, disable_stacktrace: true}
    metrics: {level: none}
