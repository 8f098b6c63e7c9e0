import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Drawing } from '../charts/drawing.js';
import { ActorView } from './actor-view.js';
import { useAddress } from './address.js';
import { BridgeContext, useBridgeWatch } from './bridge/watch.js';
import { Login } from './login.js';
import { Overview } from './overview/overview.js';
import { Hint, Message } from './parts.js';
import { useMatchingTasks } from './task/find-task.js';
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
        <a class="brand" href="#overview">
          ServerFS <span>console</span>
        </a>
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

/** The view that the address selects. A wide screen has room for the overview beside it. */
function Views({ drawings }: Props): VNode {
  const { kind, id } = useAddress();
  const main = useRef<HTMLElement>(null);
  // The list keeps the task that was opened last, whatever is open now.
  const typedId = useRef('');
  if (kind === 'task') typedId.current = id;
  const matches = useMatchingTasks(typedId.current);

  useLayoutEffect(() => {
    // The link that was followed may be gone, and the focus with it.
    if (!document.activeElement?.closest('nav')) main.current?.focus({ preventScroll: true });
  }, [kind, id]);

  const isOverview = kind === '' || kind === 'overview';
  const placeInOverview = useRef(0);
  useLayoutEffect(() => {
    if (isOverview) main.current?.scrollTo(0, placeInOverview.current);
  }, [kind]);
  const keepPlace = (): void => {
    if (isOverview) placeInOverview.current = main.current?.scrollTop ?? 0;
  };

  const overview = (
    <Overview
      machines={drawings.map(({ name }) => name)}
      openTask={matches.value?.length === 1 ? matches.value[0] : undefined}
    />
  );

  function view(): VNode {
    const drawing = drawings.find(({ name }) => name === (kind === 'chart' ? id : kind));
    if (!drawing) return <NoSuchPage />;
    if (kind === 'chart') return <TestPathsView drawing={drawing} />;
    if (kind === 'task') return <TaskView drawing={drawing} typedId={id} matches={matches} />;
    return <ActorView drawing={drawing} id={id} />;
  }

  return (
    <>
      {!isOverview && (
        <nav aria-label="Overview">
          <button type="button" class="skip" onClick={() => main.current?.focus()}>
            Skip the overview
          </button>
          {overview}
        </nav>
      )}
      <main key={`${kind}/${id}`} ref={main} tabIndex={-1} onScroll={keepPlace}>
        {isOverview && <h1 class="unseen">Overview</h1>}
        {isOverview ? overview : view()}
      </main>
    </>
  );
}

const NoSuchPage = (): VNode => (
  <div class="details">
    <h1>No such page</h1>
    <Hint>The overview links to all that there is.</Hint>
  </div>
);
