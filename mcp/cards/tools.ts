import { createHmac, randomBytes } from 'node:crypto';
import { z } from 'zod';
import { ServerFsError } from '../../contract/errors.js';
import { taskId } from '../../contract/fields.js';
import type { Caller } from '../../contract/oauth.js';
import {
  acceptPresses,
  type CardPass,
  callAsPerson,
  press,
  TASK_READS,
} from '../../contract/person.js';
import { findWorkdir } from '../../contract/policy.js';
import { matchesSecret } from '../../wire/http-checks.js';
import { defineTool, READS, type Tool } from '../tool.js';
import { type AgentContext, RUNS_AGENT } from '../tools/agents/agent-tool.js';
import { filtersFor } from '../tools/agents/on-work.js';
import { CARD } from './resource.js';

const fromCard = z.object({ task_id: taskId, key: z.string(), params: z.looseObject({}) });

/** Only a host can keep these tools from its model, so each call must also bring the card's key. */
const FOR_CARDS = {
  description: 'Only for the card.',
  meta: { ui: { visibility: ['app'] } },
  output: z.looseObject({}),
};

/** The tool that mounts a card, and the two with which the card reads and acts. */
export function createCardTools(context: AgentContext, ownerKey: () => string | undefined): Tool[] {
  const { bridge } = context;
  const { hasCards = false, consoleUrl } = context.ownersWays;
  const passOn = acceptPresses(bridge);
  const secret = randomBytes(32);

  /** A key opens one task, for one client, until the server stops. */
  const keyOf = (task_id: string, caller: Caller | undefined): string =>
    createHmac('sha256', secret)
      .update(JSON.stringify([task_id, caller?.clientId]))
      .digest('base64url');

  function assertKey({ task_id, key }: z.infer<typeof fromCard>, caller: Caller | undefined): void {
    if (matchesSecret(key, keyOf(task_id, caller))) return;
    const message = 'this card no longer works. Ask the chat to show the task again.';
    throw new ServerFsError('INVALID_REQUEST', message);
  }

  /** The setting vouches for the owner's own connection. An OAuth client may be any app. */
  const isOwner = (caller: Caller | undefined): boolean => hasCards && caller === undefined;

  const show = defineTool({
    name: 'show_agent_task',
    title: 'Show a task as a card',
    description:
      'Show the user a live card on which they approve, answer, read the diff, apply or undo. ' +
      'Call it once for a task. The card tells you when the task ends.',
    hints: READS,
    meta: { ui: { resourceUri: CARD.uri }, 'ui/resourceUri': CARD.uri },
    input: z.object({ task_id: taskId }),
    output: z.object({ status: z.string() }),
    async run({ task_id }, signal, caller) {
      const { status, workdir_alias } = await bridge.call('task.get', { task_id }, signal);
      findWorkdir(context.workdirs, workdir_alias);
      const pass: CardPass = {
        task_id,
        key: keyOf(task_id, caller),
        is_owner: isOwner(caller) && ownerKey() !== undefined,
        console_url: consoleUrl,
      };
      return { result: { status }, meta: { 'serverfs/card': pass } };
    },
    audit: ({ task_id }) => ({ task_id }),
  });

  const read = defineTool({
    ...FOR_CARDS,
    name: 'read_task_card',
    title: 'Refresh a card',
    hints: READS,
    input: fromCard.extend({ method: z.enum(TASK_READS) }),
    async run(args, signal, caller) {
      assertKey(args, caller);
      const { task_id, method } = args;
      const filters = await filtersFor(context, method, task_id, signal);
      return { result: await callAsPerson(bridge, args, { task_id, filters }, signal) };
    },
    audit: ({ task_id, method }) => ({ task_id, method }),
  });

  const act = defineTool({
    ...FOR_CARDS,
    name: 'press_task_card',
    title: 'Press a button on a card',
    hints: RUNS_AGENT,
    input: press.extend(fromCard.shape),
    async run(args, signal, caller) {
      assertKey(args, caller);
      const { task_id, method } = args;
      const filters = await filtersFor(context, method, task_id, signal);
      const owner_key = isOwner(caller) ? ownerKey() : undefined;
      return { result: await passOn(args, { task_id, filters, owner_key }) };
    },
    audit: ({ task_id, method }) => ({ task_id, method }),
  });

  return [show, read, act];
}
