import {
  type JSONRPCMessage,
  ProtocolErrorCode,
  Server,
  type Transport,
} from '@modelcontextprotocol/server';

/**
 * A server for the protocol revisions before 2026, in which a missing resource is error -32002.
 * The SDK turns that into the later revisions' -32602 for every client, so this turns it back.
 */
export class LegacyServer extends Server {
  override connect(transport: Transport): Promise<void> {
    const send = transport.send.bind(transport);
    transport.send = (message, options) => send(withLegacyCode(message), options);
    return super.connect(transport);
  }
}

function withLegacyCode(message: JSONRPCMessage): JSONRPCMessage {
  if (!('error' in message)) return message;
  const { data } = message.error;
  // Only a `ResourceNotFoundError` carries a URI.
  if (typeof data !== 'object' || data === null || !('uri' in data)) return message;
  return { ...message, error: { ...message.error, code: ProtocolErrorCode.ResourceNotFound } };
}
