/** Runs `work` once all earlier work under the same key has settled. */
export async function oneAtATime<T>(key: string, work: () => Promise<T>): Promise<T> {
  const result = (lastResults.get(key) ?? Promise.resolve()).then(work, work);
  lastResults.set(key, result);
  try {
    return await result;
  } finally {
    if (lastResults.get(key) === result) lastResults.delete(key);
  }
}

const lastResults = new Map<string, Promise<unknown>>();
