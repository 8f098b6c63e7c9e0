import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startModelEndpoint } from '../../test/support/model-endpoint.js';
import { createProviders } from '../../test/support/providers.js';
import { createDeployment, type Layout } from './deployment.js';
import { mountDisk } from './disk.js';

export interface SitePlan extends Layout {
  /** Whether the state folder and the workdir each get a tmpfs, which can be filled. */
  readonly tmpfs: boolean;
}

export type Site = Awaited<ReturnType<typeof createSite>>;

/** A user with one workdir, `app`. It takes several faults in a row, so that damage can add up. */
export async function createSite(plan: SitePlan) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'serverfs-chaos-')));
  const disks = plan.tmpfs
    ? { state: mountDisk(join(root, 'var')), workdir: mountDisk(join(root, 'src')) }
    : undefined;
  const [stateDir, workdir] = [join(root, 'var/state'), join(root, 'src/app')];
  mkdirSync(workdir, { recursive: true });
  const endpoint = await startModelEndpoint();
  const providers = createProviders(join(root, 'user'), endpoint, {
    codex: 'sandbox_mode = "workspace-write"',
  });
  const deployment = createDeployment(plan, { workdir, stateDir, env: providers.env });

  return {
    runtime: plan.runtime,
    stateDir,
    workdir,
    disks,
    endpoint,
    deployment,
    /** Each task that a client has heard of, and the ending that it was told. */
    ledger: new Map<string, string>(),
    async close() {
      await deployment.stop();
      await endpoint.close();
      for (const disk of Object.values(disks ?? {})) disk.unmount();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
