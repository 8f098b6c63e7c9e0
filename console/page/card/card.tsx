import type { App } from '@modelcontextprotocol/ext-apps';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { CardPass } from '../../../contract/person.js';
import type { TaskView } from '../../../contract/tasks.js';
import type { Place } from '../bridge/place.js';
import { BridgeContext } from '../bridge/watch.js';
import { shortId } from '../format.js';
import { Failure, Line, Message } from '../parts.js';
import { Panel } from '../task/panel.js';
import { callServer } from './call-server.js';
import { useTask } from './use-task.js';

interface Props {
  readonly app: App;
  readonly pass: CardPass;
}

/** One task, live, in a chat that can show MCP Apps. */
export function Card({ app, pass }: Props): VNode {
  const [look, setLook] = useState(0);
  const lookAgain = (): void => setLook((last) => last + 1);
  const ask: Place['ask'] = (method, params, signal) =>
    callServer(app, pass, 'read_task_card', { method, params }, signal);
  const { task, error, round } = useTask(ask, pass.task_id, look);
  useTellingOfEnd(app, task);

  const place: Place = {
    ask,
    press: (press) =>
      callServer<Record<string, unknown>>(app, pass, 'press_task_card', press).finally(lookAgain),
    wayToOwner: pass.is_owner ? undefined : <WayToOwner app={app} pass={pass} />,
  };
  const { displayMode, availableDisplayModes: modes = [] } = app.getHostContext() ?? {};
  const fill = (): void => void app.requestDisplayMode({ mode: 'fullscreen' });
  const title = task?.prompt?.trim().split('\n')[0] ?? `Task ${shortId(pass.task_id)}`;

  return (
    <BridgeContext.Provider value={{ round, changedIn: round }}>
      <div class="heading">
        <h1>
          <Line text={title} />
        </h1>
        {(error ?? task?.completed_at) && (
          <button type="button" onClick={lookAgain}>
            Refresh
          </button>
        )}
        {displayMode !== 'fullscreen' && modes.includes('fullscreen') && (
          <button type="button" onClick={fill}>
            Full screen
          </button>
        )}
      </div>
      <Failure error={error} />
      {task && <Panel task={task} place={place} />}
    </BridgeContext.Provider>
  );
}

/**
 * Wakes the chat, if this card saw the task at work. The message counts as the user's, so it has
 * none of the agent's words.
 */
function useTellingOfEnd(app: App, task: TaskView | undefined): void {
  const wasLive = useRef(false);
  useEffect(() => {
    if (task?.completed_at && wasLive.current) {
      const text = `Task ${task.task_id} has ended: ${task.status}.`;
      void app.sendMessage({ role: 'user', content: [{ type: 'text', text }] });
    }
    wasLive.current = task?.completed_at === null;
  }, [task?.completed_at]);
}

function WayToOwner({ app, pass }: Props): VNode {
  const { task_id, console_url: address } = pass;
  if (address === undefined)
    return (
      <Message text="Only the owner approves here, with `serverfs tasks` on the server. To approve on cards, set `SERVERFS_CARDS_AS_OWNER`." />
    );
  const open = (): void => void app.openLink({ url: `${address}#task/${task_id}` });
  return (
    <div class="buttons">
      <button type="button" class="primary" onClick={open}>
        Approve in the console
      </button>
    </div>
  );
}
