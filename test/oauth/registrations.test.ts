import { expect, test } from 'vitest';
import {
  createRegistrationAdapter,
  keepRegistration,
  MAX_UNAPPROVED,
} from '../../oauth/registrations.js';
import { scratch } from '../support/scratch.js';

test('a slow flood pushes out the oldest unapproved registration, and never an approved one', async () => {
  const stateDir = scratch();
  const adapter = createRegistrationAdapter(stateDir);
  await adapter.upsert!('approved', {});
  keepRegistration(stateDir, 'approved');
  const ids = Array.from({ length: MAX_UNAPPROVED + 5 }, (_, n) => `flood-${n}`);
  for (const id of ids) await adapter.upsert!(id, {});

  const found = await Promise.all(ids.map((id) => adapter.find!(id)));
  expect(found.filter(Boolean)).toHaveLength(MAX_UNAPPROVED);
  expect(found.slice(-100)).not.toContain(undefined);
  expect(await adapter.find!('approved')).toEqual({ client_id: 'approved' });
});
