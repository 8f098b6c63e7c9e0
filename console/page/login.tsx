import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../contract/errors.js';
import { post } from './bridge/server.js';
import { Failure, Hint } from './parts.js';

/** The address stays as it is, so the link of a notice leads to its task after the login. */
export function Login(): VNode {
  const [{ isSent, error }, setState] = useState<{ isSent?: boolean; error?: string }>({});

  function send(event: SubmitEvent & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    setState({ isSent: true });
    post('login', { password: new FormData(event.currentTarget).get('password') }).then(
      () => location.reload(),
      (cause: unknown) => setState({ error: messageOf(cause) }),
    );
  }

  return (
    <main>
      <form class="details login controls-to-tap" onSubmit={send}>
        <h1>Log in</h1>
        <label>
          Your ServerFS password
          <input type="password" name="password" autocomplete="current-password" required />
        </label>
        <button type="submit" class="primary" disabled={isSent}>
          Log in
        </button>
        <div role="alert">
          <Failure error={error} />
        </div>
        <Hint>
          This browser stays logged in. <code>serverfs clients</code> lists and ends logins.
        </Hint>
      </form>
    </main>
  );
}

/** On loopback there is no login, and the path is a token. */
export function LogOut(): VNode | null {
  const [hasFailed, setFailed] = useState(false);
  if (location.pathname !== '/console/') return null;
  const logOut = (): void =>
    void post('logout', {}).then(
      () => location.reload(),
      () => setFailed(true),
    );
  return (
    <>
      <button type="button" onClick={logOut}>
        Log out
      </button>
      <div role="alert">
        {hasFailed && (
          <Failure error="That failed, so this browser is still logged in. Try again." />
        )}
      </div>
    </>
  );
}
