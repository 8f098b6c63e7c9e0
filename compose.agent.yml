# Adds the agent tools: `docker compose -f compose.yml -f compose.agent.yml up -d --build`.
#
# The Bridge runs on the host, where the agents and their logins are. The container gets only its
# socket. Start the Bridge first: it makes the socket's folder.
#
# Edit slot 01 alone, then run `npx tsx scripts/compose-slots.ts` to write slots 02 to 16 from it.

services:
  serverfs-mcp:
    volumes:
      - type: bind
        source: ${SERVERFS_AGENT_BRIDGE_HOST_SOCKET_DIR:?set it in .env to a folder for the socket of the Bridge}
        target: /run/serverfs-agent-bridge
        read_only: true
        bind: { create_host_path: false }
    environment:
      - SERVERFS_AGENT_BRIDGE_ENABLED=${SERVERFS_AGENT_BRIDGE_ENABLED:-true}
      - SERVERFS_AGENT_BRIDGE_SOCKET=/run/serverfs-agent-bridge/bridge.sock
      - SERVERFS_AGENT_BRIDGE_TIMEOUT_SECONDS
      - SERVERFS_AGENT_MODE
      - SERVERFS_AGENT_RUNTIMES
      - WORKDIR_01_AGENT_MODE
      - WORKDIR_01_AGENT_RUNTIMES
      - WORKDIR_02_AGENT_MODE
      - WORKDIR_02_AGENT_RUNTIMES
      - WORKDIR_03_AGENT_MODE
      - WORKDIR_03_AGENT_RUNTIMES
      - WORKDIR_04_AGENT_MODE
      - WORKDIR_04_AGENT_RUNTIMES
      - WORKDIR_05_AGENT_MODE
      - WORKDIR_05_AGENT_RUNTIMES
      - WORKDIR_06_AGENT_MODE
      - WORKDIR_06_AGENT_RUNTIMES
      - WORKDIR_07_AGENT_MODE
      - WORKDIR_07_AGENT_RUNTIMES
      - WORKDIR_08_AGENT_MODE
      - WORKDIR_08_AGENT_RUNTIMES
      - WORKDIR_09_AGENT_MODE
      - WORKDIR_09_AGENT_RUNTIMES
      - WORKDIR_10_AGENT_MODE
      - WORKDIR_10_AGENT_RUNTIMES
      - WORKDIR_11_AGENT_MODE
      - WORKDIR_11_AGENT_RUNTIMES
      - WORKDIR_12_AGENT_MODE
      - WORKDIR_12_AGENT_RUNTIMES
      - WORKDIR_13_AGENT_MODE
      - WORKDIR_13_AGENT_RUNTIMES
      - WORKDIR_14_AGENT_MODE
      - WORKDIR_14_AGENT_RUNTIMES
      - WORKDIR_15_AGENT_MODE
      - WORKDIR_15_AGENT_RUNTIMES
      - WORKDIR_16_AGENT_MODE
      - WORKDIR_16_AGENT_RUNTIMES
