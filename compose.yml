# ServerFS behind OpenAI's Secure MCP Tunnel. Settings go in `.env`; docs/docker.md has the steps.
#
# No service gets `.env` whole. Each is handed the variables named here, so a secret kept in that
# file stays out of the containers. A name without a value passes through only when it is set.
#
# Edit slot 01 alone, then run `npx tsx scripts/compose-slots.ts` to write slots 02 to 16 from it.

x-hardened: &hardened
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-serverfs: &serverfs
  <<: *hardened
  build: .
  init: true
  user: ${SERVERFS_UID:-10001}:${SERVERFS_GID:-10001}
  read_only: true
  tmpfs: [/tmp]

x-health-timing: &health-timing
  interval: 10s
  timeout: 3s
  retries: 5
  start_period: 5s

# A mistyped path is an error, not a new folder owned by root.
x-workdir: &workdir
  type: bind
  bind: { create_host_path: false }

networks:
  serverfs_internal: { internal: true }
  serverfs_file_ingress: { internal: true }
  file_ingress_egress: {}
  tunnel_egress: {}

volumes:
  history: {}

services:
  # Holds the tunnel's key, and sees no file.
  openai-tunnel:
    <<: *hardened
    image: ${OPENAI_TUNNEL_IMAGE:-ghcr.io/openai/tunnel-client:v0.0.20}
    networks: [serverfs_internal, tunnel_egress]
    tmpfs: [/tmp]
    depends_on:
      serverfs-mcp: { condition: service_healthy }
    environment:
      - CONTROL_PLANE_TUNNEL_ID=${CONTROL_PLANE_TUNNEL_ID:?set it in .env to the ID of your tunnel}
      - CONTROL_PLANE_API_KEY=${CONTROL_PLANE_API_KEY:?set it in .env to a key with Tunnels Read and Use}
      - CONTROL_PLANE_BASE_URL=${CONTROL_PLANE_BASE_URL:-https://api.openai.com}
      - MCP_SERVER_URL=http://serverfs-mcp:8000/mcp
      - "MCP_EXTRA_HEADERS=Authorization: Bearer ${CONTROL_PLANE_TUNNEL_ID}"
      - MCP_STARTUP_WAIT_TIMEOUT=${MCP_STARTUP_WAIT_TIMEOUT:-60s}
      - LOG_LEVEL=${TUNNEL_LOG_LEVEL:-info}
      - LOG_FORMAT=${TUNNEL_LOG_FORMAT:-json}
      # The client would otherwise start Codex, and offer it with its admin page on a port.
      - TUNNEL_CLIENT_CODEX_APP_SERVER_CMD=/bin/false
      - HEALTH_UNIX_SOCKET=/tmp/health.sock

  # Downloads attachments, and sees no file and no secret.
  serverfs-file-ingress:
    <<: *serverfs
    profiles: [file-ingress]
    command: [ingress, --listen, "0.0.0.0:8081"]
    networks: [serverfs_file_ingress, file_ingress_egress]
    healthcheck:
      <<: *health-timing
      test:
        - CMD
        - node
        - -e
        - fetch('http://127.0.0.1:8081/healthz').then(({ ok }) => process.exit(Number(!ok)))
    environment:
      - TZ=${TZ:-UTC}
      - SERVERFS_LOG_LEVEL
      - SERVERFS_MAX_BINARY_TRANSFER_BYTES
      - SERVERFS_FILE_INGRESS_MAX_BYTES
      - SERVERFS_FILE_INGRESS_ALLOWED_HOSTS
      - SERVERFS_FILE_INGRESS_ALLOW_OPENAI_BLOB_HOSTS
      - SERVERFS_FILE_INGRESS_FETCH_TIMEOUT_SECONDS
      - SERVERFS_FILE_INGRESS_MAX_REDIRECTS

  # Sees the files, and has no route to the internet.
  serverfs-mcp:
    <<: *serverfs
    command: [serve, --http, "0.0.0.0:8000"]
    networks: [serverfs_internal, serverfs_file_ingress]
    healthcheck:
      <<: *health-timing
      test: [CMD, node, -e, "net.connect(8000, '127.0.0.1', () => process.exit(0))"]
    volumes:
      - { type: volume, source: history, target: /history }
      - source: ${WORKDIR_01_PATH:-./.empty}
        target: /workdirs/01
        read_only: ${WORKDIR_01_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_02_PATH:-./.empty}
        target: /workdirs/02
        read_only: ${WORKDIR_02_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_03_PATH:-./.empty}
        target: /workdirs/03
        read_only: ${WORKDIR_03_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_04_PATH:-./.empty}
        target: /workdirs/04
        read_only: ${WORKDIR_04_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_05_PATH:-./.empty}
        target: /workdirs/05
        read_only: ${WORKDIR_05_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_06_PATH:-./.empty}
        target: /workdirs/06
        read_only: ${WORKDIR_06_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_07_PATH:-./.empty}
        target: /workdirs/07
        read_only: ${WORKDIR_07_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_08_PATH:-./.empty}
        target: /workdirs/08
        read_only: ${WORKDIR_08_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_09_PATH:-./.empty}
        target: /workdirs/09
        read_only: ${WORKDIR_09_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_10_PATH:-./.empty}
        target: /workdirs/10
        read_only: ${WORKDIR_10_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_11_PATH:-./.empty}
        target: /workdirs/11
        read_only: ${WORKDIR_11_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_12_PATH:-./.empty}
        target: /workdirs/12
        read_only: ${WORKDIR_12_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_13_PATH:-./.empty}
        target: /workdirs/13
        read_only: ${WORKDIR_13_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_14_PATH:-./.empty}
        target: /workdirs/14
        read_only: ${WORKDIR_14_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_15_PATH:-./.empty}
        target: /workdirs/15
        read_only: ${WORKDIR_15_READ_ONLY:-true}
        <<: *workdir
      - source: ${WORKDIR_16_PATH:-./.empty}
        target: /workdirs/16
        read_only: ${WORKDIR_16_READ_ONLY:-true}
        <<: *workdir
    environment:
      - TZ=${TZ:-UTC}
      # A folder for each user id, since the history is private to the user who made it.
      - XDG_STATE_HOME=/history/${SERVERFS_UID:-10001}
      - SERVERFS_HISTORY_MAX_BYTES
      - SERVERFS_AGENT_TASK_RETENTION_HOURS
      # Any process of the host can reach a container's port, and so can a task. None knows this id.
      - SERVERFS_HTTP_API_KEY=${CONTROL_PLANE_TUNNEL_ID}
      - SERVERFS_HTTP_ALLOWED_HOSTS=serverfs-mcp:8000
      - SERVERFS_FILE_INGRESS_URL=http://serverfs-file-ingress:8081
      - SERVERFS_FILE_INGRESS_ENABLED
      - SERVERFS_FILE_INGRESS_TIMEOUT_SECONDS
      - SERVERFS_LOG_LEVEL
      - SERVERFS_EXTRA_TOOLS
      - SERVERFS_GIT
      - SERVERFS_GIT_PUSH
      - SERVERFS_CARDS
      - SERVERFS_MAX_READ_BYTES
      - SERVERFS_MAX_READ_LINES
      - SERVERFS_DEFAULT_LIST_LIMIT
      - SERVERFS_MAX_LIST_ENTRIES
      - SERVERFS_DEFAULT_SEARCH_RESULTS
      - SERVERFS_MAX_SEARCH_RESULTS
      - SERVERFS_MAX_WALK_ENTRIES
      - SERVERFS_SEARCH_TIMEOUT_SECONDS
      - SERVERFS_SEARCH_MAX_FILE_BYTES
      - SERVERFS_ALLOW_HIDDEN
      - SERVERFS_DISABLE_DEFAULT_DENY
      - SERVERFS_EXTRA_DENY_GLOBS
      - SERVERFS_MAX_WRITE_BYTES
      - SERVERFS_MAX_EDITS_PER_CALL
      - SERVERFS_BINARY_TRANSFER_ENABLED
      - SERVERFS_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_01_ALIAS
      - WORKDIR_01_DESCRIPTION
      - WORKDIR_01_READ_ONLY
      - WORKDIR_01_MAX_READ_BYTES
      - WORKDIR_01_MAX_READ_LINES
      - WORKDIR_01_ALLOW_HIDDEN
      - WORKDIR_01_DISABLE_DEFAULT_DENY
      - WORKDIR_01_EXTRA_DENY_GLOBS
      - WORKDIR_01_MAX_WRITE_BYTES
      - WORKDIR_01_BINARY_TRANSFER_ENABLED
      - WORKDIR_01_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_02_ALIAS
      - WORKDIR_02_DESCRIPTION
      - WORKDIR_02_READ_ONLY
      - WORKDIR_02_MAX_READ_BYTES
      - WORKDIR_02_MAX_READ_LINES
      - WORKDIR_02_ALLOW_HIDDEN
      - WORKDIR_02_DISABLE_DEFAULT_DENY
      - WORKDIR_02_EXTRA_DENY_GLOBS
      - WORKDIR_02_MAX_WRITE_BYTES
      - WORKDIR_02_BINARY_TRANSFER_ENABLED
      - WORKDIR_02_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_03_ALIAS
      - WORKDIR_03_DESCRIPTION
      - WORKDIR_03_READ_ONLY
      - WORKDIR_03_MAX_READ_BYTES
      - WORKDIR_03_MAX_READ_LINES
      - WORKDIR_03_ALLOW_HIDDEN
      - WORKDIR_03_DISABLE_DEFAULT_DENY
      - WORKDIR_03_EXTRA_DENY_GLOBS
      - WORKDIR_03_MAX_WRITE_BYTES
      - WORKDIR_03_BINARY_TRANSFER_ENABLED
      - WORKDIR_03_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_04_ALIAS
      - WORKDIR_04_DESCRIPTION
      - WORKDIR_04_READ_ONLY
      - WORKDIR_04_MAX_READ_BYTES
      - WORKDIR_04_MAX_READ_LINES
      - WORKDIR_04_ALLOW_HIDDEN
      - WORKDIR_04_DISABLE_DEFAULT_DENY
      - WORKDIR_04_EXTRA_DENY_GLOBS
      - WORKDIR_04_MAX_WRITE_BYTES
      - WORKDIR_04_BINARY_TRANSFER_ENABLED
      - WORKDIR_04_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_05_ALIAS
      - WORKDIR_05_DESCRIPTION
      - WORKDIR_05_READ_ONLY
      - WORKDIR_05_MAX_READ_BYTES
      - WORKDIR_05_MAX_READ_LINES
      - WORKDIR_05_ALLOW_HIDDEN
      - WORKDIR_05_DISABLE_DEFAULT_DENY
      - WORKDIR_05_EXTRA_DENY_GLOBS
      - WORKDIR_05_MAX_WRITE_BYTES
      - WORKDIR_05_BINARY_TRANSFER_ENABLED
      - WORKDIR_05_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_06_ALIAS
      - WORKDIR_06_DESCRIPTION
      - WORKDIR_06_READ_ONLY
      - WORKDIR_06_MAX_READ_BYTES
      - WORKDIR_06_MAX_READ_LINES
      - WORKDIR_06_ALLOW_HIDDEN
      - WORKDIR_06_DISABLE_DEFAULT_DENY
      - WORKDIR_06_EXTRA_DENY_GLOBS
      - WORKDIR_06_MAX_WRITE_BYTES
      - WORKDIR_06_BINARY_TRANSFER_ENABLED
      - WORKDIR_06_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_07_ALIAS
      - WORKDIR_07_DESCRIPTION
      - WORKDIR_07_READ_ONLY
      - WORKDIR_07_MAX_READ_BYTES
      - WORKDIR_07_MAX_READ_LINES
      - WORKDIR_07_ALLOW_HIDDEN
      - WORKDIR_07_DISABLE_DEFAULT_DENY
      - WORKDIR_07_EXTRA_DENY_GLOBS
      - WORKDIR_07_MAX_WRITE_BYTES
      - WORKDIR_07_BINARY_TRANSFER_ENABLED
      - WORKDIR_07_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_08_ALIAS
      - WORKDIR_08_DESCRIPTION
      - WORKDIR_08_READ_ONLY
      - WORKDIR_08_MAX_READ_BYTES
      - WORKDIR_08_MAX_READ_LINES
      - WORKDIR_08_ALLOW_HIDDEN
      - WORKDIR_08_DISABLE_DEFAULT_DENY
      - WORKDIR_08_EXTRA_DENY_GLOBS
      - WORKDIR_08_MAX_WRITE_BYTES
      - WORKDIR_08_BINARY_TRANSFER_ENABLED
      - WORKDIR_08_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_09_ALIAS
      - WORKDIR_09_DESCRIPTION
      - WORKDIR_09_READ_ONLY
      - WORKDIR_09_MAX_READ_BYTES
      - WORKDIR_09_MAX_READ_LINES
      - WORKDIR_09_ALLOW_HIDDEN
      - WORKDIR_09_DISABLE_DEFAULT_DENY
      - WORKDIR_09_EXTRA_DENY_GLOBS
      - WORKDIR_09_MAX_WRITE_BYTES
      - WORKDIR_09_BINARY_TRANSFER_ENABLED
      - WORKDIR_09_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_10_ALIAS
      - WORKDIR_10_DESCRIPTION
      - WORKDIR_10_READ_ONLY
      - WORKDIR_10_MAX_READ_BYTES
      - WORKDIR_10_MAX_READ_LINES
      - WORKDIR_10_ALLOW_HIDDEN
      - WORKDIR_10_DISABLE_DEFAULT_DENY
      - WORKDIR_10_EXTRA_DENY_GLOBS
      - WORKDIR_10_MAX_WRITE_BYTES
      - WORKDIR_10_BINARY_TRANSFER_ENABLED
      - WORKDIR_10_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_11_ALIAS
      - WORKDIR_11_DESCRIPTION
      - WORKDIR_11_READ_ONLY
      - WORKDIR_11_MAX_READ_BYTES
      - WORKDIR_11_MAX_READ_LINES
      - WORKDIR_11_ALLOW_HIDDEN
      - WORKDIR_11_DISABLE_DEFAULT_DENY
      - WORKDIR_11_EXTRA_DENY_GLOBS
      - WORKDIR_11_MAX_WRITE_BYTES
      - WORKDIR_11_BINARY_TRANSFER_ENABLED
      - WORKDIR_11_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_12_ALIAS
      - WORKDIR_12_DESCRIPTION
      - WORKDIR_12_READ_ONLY
      - WORKDIR_12_MAX_READ_BYTES
      - WORKDIR_12_MAX_READ_LINES
      - WORKDIR_12_ALLOW_HIDDEN
      - WORKDIR_12_DISABLE_DEFAULT_DENY
      - WORKDIR_12_EXTRA_DENY_GLOBS
      - WORKDIR_12_MAX_WRITE_BYTES
      - WORKDIR_12_BINARY_TRANSFER_ENABLED
      - WORKDIR_12_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_13_ALIAS
      - WORKDIR_13_DESCRIPTION
      - WORKDIR_13_READ_ONLY
      - WORKDIR_13_MAX_READ_BYTES
      - WORKDIR_13_MAX_READ_LINES
      - WORKDIR_13_ALLOW_HIDDEN
      - WORKDIR_13_DISABLE_DEFAULT_DENY
      - WORKDIR_13_EXTRA_DENY_GLOBS
      - WORKDIR_13_MAX_WRITE_BYTES
      - WORKDIR_13_BINARY_TRANSFER_ENABLED
      - WORKDIR_13_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_14_ALIAS
      - WORKDIR_14_DESCRIPTION
      - WORKDIR_14_READ_ONLY
      - WORKDIR_14_MAX_READ_BYTES
      - WORKDIR_14_MAX_READ_LINES
      - WORKDIR_14_ALLOW_HIDDEN
      - WORKDIR_14_DISABLE_DEFAULT_DENY
      - WORKDIR_14_EXTRA_DENY_GLOBS
      - WORKDIR_14_MAX_WRITE_BYTES
      - WORKDIR_14_BINARY_TRANSFER_ENABLED
      - WORKDIR_14_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_15_ALIAS
      - WORKDIR_15_DESCRIPTION
      - WORKDIR_15_READ_ONLY
      - WORKDIR_15_MAX_READ_BYTES
      - WORKDIR_15_MAX_READ_LINES
      - WORKDIR_15_ALLOW_HIDDEN
      - WORKDIR_15_DISABLE_DEFAULT_DENY
      - WORKDIR_15_EXTRA_DENY_GLOBS
      - WORKDIR_15_MAX_WRITE_BYTES
      - WORKDIR_15_BINARY_TRANSFER_ENABLED
      - WORKDIR_15_MAX_BINARY_TRANSFER_BYTES
      - WORKDIR_16_ALIAS
      - WORKDIR_16_DESCRIPTION
      - WORKDIR_16_READ_ONLY
      - WORKDIR_16_MAX_READ_BYTES
      - WORKDIR_16_MAX_READ_LINES
      - WORKDIR_16_ALLOW_HIDDEN
      - WORKDIR_16_DISABLE_DEFAULT_DENY
      - WORKDIR_16_EXTRA_DENY_GLOBS
      - WORKDIR_16_MAX_WRITE_BYTES
      - WORKDIR_16_BINARY_TRANSFER_ENABLED
      - WORKDIR_16_MAX_BINARY_TRANSFER_BYTES
