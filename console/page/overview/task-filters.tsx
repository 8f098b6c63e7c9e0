import type { VNode } from 'preact';
import type { MethodInput } from '../../../contract/methods.js';
import { choose, chosen } from '../address.js';
import { ask } from '../bridge/server.js';
import { useReading } from '../bridge/use-reading.js';
import { useBridge } from '../bridge/watch.js';
import { inWords } from '../format.js';

export type TaskFilter = Pick<MethodInput<'task.list'>, 'search' | 'status' | 'workdir'>;

const STATUSES: readonly NonNullable<TaskFilter['status']>[] = [
  'active',
  'running',
  'waiting_for_approval',
  'waiting_for_question',
  'succeeded',
  'failed',
  'cancelled',
  'interrupted',
];

export const chosenFilter = (): TaskFilter => ({
  search: chosen('search') || undefined,
  status: STATUSES.find((status) => status === chosen('status')),
  workdir: chosen('workdir') || undefined,
});

export function TaskFilters(): VNode {
  const { search = '', status = '', workdir = '' } = chosenFilter();
  const { value } = useReading(
    (signal) => ask('bridge.workdirs', {}, signal),
    [useBridge().inspection?.pid],
    'never',
  );
  // The address may name a workdir that the Bridge no longer has, and its tasks are still there.
  const aliases = new Set([...(value?.workdirs ?? []).map(({ alias }) => alias), workdir]);
  aliases.delete('');
  const onInput =
    (name: keyof TaskFilter) =>
    ({ currentTarget }: { currentTarget: { value: string } }): void =>
      choose({ [name]: currentTarget.value, pages: '' });

  return (
    <div class="filters" role="search">
      <input
        type="search"
        aria-label="Search the tasks"
        placeholder="Search by title, id, runtime or error"
        maxLength={256}
        value={search}
        onInput={onInput('search')}
      />
      <select aria-label="Status" value={status} onInput={onInput('status')}>
        <option value="">Any status</option>
        {STATUSES.map((each) => (
          <option value={each}>{inWords(each)}</option>
        ))}
      </select>
      <select aria-label="Workdir" value={workdir} onInput={onInput('workdir')}>
        <option value="">Any workdir</option>
        {[...aliases].map((alias) => (
          <option key={alias} value={alias}>
            {alias}
          </option>
        ))}
      </select>
    </div>
  );
}
