import type { App } from '@modelcontextprotocol/ext-apps';
import type { CardPass } from '../../../contract/person.js';
import { Refused, Unreachable } from '../bridge/place.js';

/** Calls one of the card's own tools through the chat's connection. */
export async function callServer<Result>(
  app: App,
  { task_id, key }: CardPass,
  name: 'read_task_card' | 'press_task_card',
  call: object,
  signal?: AbortSignal,
): Promise<Result> {
  const { isError, content, structuredContent } = await app
    .callServerTool({ name, arguments: { ...call, task_id, key } }, { signal })
    .catch((cause: unknown) => {
      throw new Unreachable('The chat could not reach the server.', { cause });
    });
  if (!isError) return structuredContent as Result;
  const text = content.find((block) => block.type === 'text')?.text ?? '';
  const [, code, message = text] = /: ([A-Z_]+): (.*)/s.exec(text) ?? [];
  throw code?.includes('BRIDGE') ? new Unreachable(message) : new Refused(message, code);
}
