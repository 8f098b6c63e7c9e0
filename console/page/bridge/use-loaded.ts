import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../contract/errors.js';
import { load } from './server.js';

/** Something that the console itself has, with or without a Bridge. It never changes. */
export function useLoaded<Value>(path: string): { value?: Value; error?: string } {
  const [loaded, setLoaded] = useState<{ value?: Value; error?: string }>({});
  useEffect(() => {
    load<Value>(path).then(
      (value) => setLoaded({ value }),
      (error: unknown) => setLoaded({ error: messageOf(error) }),
    );
  }, [path]);
  return loaded;
}
