# A trial on one machine: docker compose --file deploy/compose/compose.yaml up --build
# One volume holds every member's keys, and Kafka speaks plain text inside the stack's network, so it is not for
# production. Ports are published on loopback only.
name: hushfilter

x-hardened: &hardened
  image: hushfilter:0.1.0
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-agent: &agent
  <<: *hardened
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    setup: {condition: service_completed_successfully}
  volumes: ["members:/data"]
  environment:
    HUSHFILTER_WEB__HOST: 0.0.0.0
    HUSHFILTER_WEB__TOKEN_FILE: ../web.token
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8400/readyz?model=optional")
    interval: 15s
    timeout: 10s
    start_period: 2m

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: CLIENT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: CLIENT://kafka:9092
      KAFKA_INTER_BROKER_LISTENER_NAME: CLIENT
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 15s
      timeout: 30s
      start_period: 2m

  setup:
    <<: *hardened
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    pull_policy: build
    depends_on:
      kafka: {condition: service_healthy}
    volumes: ["members:/data", "./setup:/setup:ro"]
    entrypoint: [sh, /setup]
    command: ["kafka:9092"]

  aggregator: {<<: *agent, command: [aggregator, aggregator, --port, "8400"], ports: ["127.0.0.1:8600:8400"]}
  party-1: {<<: *agent, command: [party, carrier-1, --port, "8400"], ports: ["127.0.0.1:8501:8400"]}
  party-2: {<<: *agent, command: [party, carrier-2, --port, "8400"], ports: ["127.0.0.1:8502:8400"]}
  party-3: {<<: *agent, command: [party, carrier-3, --port, "8400"], ports: ["127.0.0.1:8503:8400"]}
  filter-1: {<<: *agent, command: [filter, carrier-1, --port, "8400"], ports: ["127.0.0.1:8401:8400"]}
  filter-2: {<<: *agent, command: [filter, carrier-2, --port, "8400"], ports: ["127.0.0.1:8402:8400"]}
  filter-3: {<<: *agent, command: [filter, carrier-3, --port, "8400"], ports: ["127.0.0.1:8403:8400"]}
  miner-1: {<<: *agent, command: [miner, carrier-1, --port, "8400"]}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    depends_on:
      setup: {condition: service_completed_successfully}
    volumes: ["../prometheus:/etc/prometheus:ro", "members:/data:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    depends_on: [prometheus]
    environment:
      # Viewers only, and no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/federation.json
    volumes: ["../grafana/provisioning:/etc/grafana/provisioning:ro", "../grafana/dashboards:/etc/grafana/dashboards:ro"]
    ports: ["127.0.0.1:3000:3000"]

volumes:
  members:
  kafka:
  prometheus:
