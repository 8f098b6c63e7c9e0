import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Drawing } from '../charts/drawing.js';
import { ActorView } from './actor-view.js';
import { useAddress } from './address.js';
import { BridgeContext, useBridgeWatch } from './bridge/watch.js';
import { Login } from './login.js';
import { Overview } from './overview/overview.js';
import { Hint, Message } from './parts.js';
import { TaskView } from './task/task-view.js';
import { TestPathsView } from './test-paths/test-paths-view.js';
import { ThemeButton } from './theme-button.js';

interface Props {
  readonly drawings: readonly Drawing[];
}

export function App({ drawings }: Props): VNode {
  const bridge = useBridgeWatch();
  return (
    <BridgeContext.Provider value={bridge}>
      <header>
        <strong>ServerFS</strong>
        <a href="#overview">Overview</a>
        <ThemeButton />
        <div class="notice" role="alert">
          {bridge.trouble && <Message text={bridge.trouble} />}
          {bridge.trouble && bridge.inspection && <p>What you see may be out of date.</p>}
        </div>
      </header>
      {bridge.isLoggedOut ? <Login /> : <Views drawings={drawings} />}
    </BridgeContext.Provider>
  );
}

/** The view that the address selects. The overview stays beneath it, and so keeps its place. */
function Views({ drawings }: Props): VNode {
  const { kind, id } = useAddress();
  const isOverview = kind === '' || kind === 'overview';
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    // The link that was followed is out of sight, and the focus with it.
    main.current?.querySelector<HTMLElement>('.pane:last-child')?.focus({ preventScroll: true });
  }, [kind, id]);

  function view(): VNode {
    const drawing = drawings.find(({ name }) => name === (kind === 'chart' ? id : kind));
    if (!drawing) return <NoSuchPage />;
    if (kind === 'chart') return <TestPathsView drawing={drawing} />;
    if (kind === 'task') return <TaskView drawing={drawing} typedId={id} />;
    return <ActorView drawing={drawing} id={id} />;
  }

  return (
    <main ref={main}>
      <div class="pane" tabIndex={-1}>
        <Overview machines={drawings.map(({ name }) => name)} />
      </div>
      {!isOverview && (
        <div class="pane" tabIndex={-1} key={`${kind}/${id}`}>
          {view()}
        </div>
      )}
    </main>
  );
}

const NoSuchPage = (): VNode => (
  <div class="details">
    <h1>No such page</h1>
    <Hint>The overview links to all that there is.</Hint>
  </div>
);
