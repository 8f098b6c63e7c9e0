import { createServer, type Socket } from 'node:net';
import type { Bridge } from '../../contract/bridge.js';
import { messageOf } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import { type PeerCredentials, peerCredentials } from '../../linux/peer-credentials.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { type Connection, refuseConnection, serveConnection } from './connection.js';
import { refusal } from './reply.js';
import { listenAt } from './socket-file.js';

const MAX_CONNECTIONS = 512;
const LAST_REPLIES_MS = 2000;

export type SocketSettings = Pick<
  BridgeSettings,
  'socketPath' | 'allowedPeerUid' | 'allowedPeerGid'
>;

export interface SocketServer {
  /** Removes the socket, gives replies that are under way a moment, and closes every connection. */
  close(): Promise<void>;
}

/** Serves `bridge` on a Unix socket, in protocol version 1. */
export async function serveBridge(
  bridge: Bridge,
  settings: SocketSettings,
  log: Log,
): Promise<SocketServer> {
  const connections = new Map<Socket, Connection | undefined>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    // An error closes the socket, and a client may leave whenever it likes.
    socket.on('error', () => {});
    socket.once('close', () => connections.delete(socket));
    connections.set(socket, admit(socket));
  });
  server.maxConnections = MAX_CONNECTIONS;

  function admit(socket: Socket): Connection | undefined {
    const peer = peerCredentials(socket);
    if (peer && isAllowed(peer, settings)) return serveConnection(socket, bridge, log);
    log.warn('socket_peer_refused', { peer_uid: peer?.uid, peer_gid: peer?.gid });
    const who = peer ? `user ${peer.uid} with group ${peer.gid}` : 'a peer without credentials';
    const message = `${who} may not use this Bridge. Check its allowed_peer_uid and allowed_peer_gid.`;
    refuseConnection(socket, refusal(null, 'PEER_NOT_AUTHORIZED', message));
    return undefined;
  }

  const unlink = await listenAt(server, settings.socketPath, settings.allowedPeerGid);
  server.on('error', (error) => log.error('socket_accept_failed', { error: messageOf(error) }));
  return {
    async close() {
      // Unlink before closing: once the socket is closed, another file could get its inode number.
      if (server.listening) unlink();
      const closed = new Promise((resolve) => server.close(resolve));
      for (const connection of connections.values()) connection?.finish();
      const deadline = setTimeout(() => {
        for (const socket of connections.keys()) socket.destroy();
      }, LAST_REPLIES_MS);
      await closed;
      clearTimeout(deadline);
    },
  };
}

function isAllowed({ uid, gid }: PeerCredentials, settings: SocketSettings): boolean {
  const { allowedPeerUid, allowedPeerGid } = settings;
  if (allowedPeerUid === undefined && allowedPeerGid === undefined) {
    return uid === process.geteuid?.() && gid === process.getegid?.();
  }
  return uid === (allowedPeerUid ?? uid) && gid === (allowedPeerGid ?? gid);
}
