import { useEffect, useState } from 'preact/hooks';

/** The address holds every choice, so a reload keeps them. A link changes only its `#kind/id`. */
export interface Address {
  readonly kind: string;
  readonly id: string;
}

/** Renders again whenever any part of the address changes. */
export function useAddress(): Address {
  const [, setHref] = useState(location.href);
  useEffect(() => {
    const update = (): void => setHref(location.href);
    addEventListener('popstate', update);
    update();
    return () => removeEventListener('popstate', update);
  }, []);
  const [kind = '', id = ''] = location.hash.slice(1).split('/');
  return { kind, id };
}

/** The choices in the query: the filters of the task list, and the test path with its step. */
type Choice = 'search' | 'status' | 'workdir' | 'pages' | 'filter' | 'step';

export const chosen = (name: Choice): string =>
  new URLSearchParams(location.search).get(name) ?? '';

/** Adds no entry to the browser's history. An empty value takes the choice back. */
export function choose(choices: Partial<Record<Choice, string>>): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(choices)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(null, '', url);
  dispatchEvent(new PopStateEvent('popstate'));
}
