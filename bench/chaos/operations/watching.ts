import { watch } from 'node:fs';

/** Tells `onChange` of each name that changes in `folder` while `work` runs. */
export async function watching<T>(
  folder: string,
  onChange: (name: string) => void,
  work: () => Promise<T>,
) {
  const watcher = watch(folder, (_, name) => onChange(String(name)));
  try {
    return await work();
  } finally {
    watcher.close();
  }
}
