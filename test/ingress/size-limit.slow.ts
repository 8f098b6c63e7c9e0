import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readIngressSettings } from '../../settings/ingress.js';
import { readFilePolicy } from '../../settings/workdirs.js';
import { startAttachmentHost } from '../support/attachment-host.js';
import { scratch } from '../support/scratch.js';
import { startSidecarProcess } from '../support/sidecar-process.js';
import { startServer } from '../support/start-server.js';

const LIMIT = 'SERVERFS_MAX_BINARY_TRANSFER_BYTES';
const OLD_NAME = 'SERVERFS_FILE_INGRESS_MAX_BYTES';

const limitsWith = (env: Record<string, string | undefined>) => ({
  server: readFilePolicy(env).maxBinaryTransferBytes,
  sidecar: readIngressSettings({ ...env, SERVERFS_FILE_INGRESS_ALLOWED_HOSTS: 'files.test' })
    .maxBytes,
});

/** A server and a sidecar that share one `.env`, and what becomes of an upload of each size. */
async function deploy(settings: string) {
  const root = scratch({
    '.env': `SERVERFS_BINARY_TRANSFER_ENABLED=true
      SERVERFS_FILE_INGRESS_ENABLED=true
      SERVERFS_FILE_INGRESS_ALLOWED_HOSTS=files.test
      ${settings}`,
  });
  const host = await startAttachmentHost(({ url }, response) =>
    response.end(Buffer.alloc(Number(url!.slice(1)))),
  );
  const sidecar = await startSidecarProcess(join(root, '.env'), host);
  const server = await startServer(['--env-file', join(root, '.env')], {
    env: { SERVERFS_FILE_INGRESS_URL: sidecar.url },
  });
  async function upload(workdir: string, path: string, source: object) {
    const { isError, text } = await server.raw('upload_binary_file', { workdir, path, ...source });
    return isError ? /[A-Z_]{4,}/.exec(text)![0] : JSON.parse(text).bytes_written;
  }
  return {
    inline: (workdir: string, size: number) =>
      upload(workdir, `inline-${size}`, { data_base64: Buffer.alloc(size).toString('base64') }),
    attach: (workdir: string, size: number) =>
      upload(workdir, `attached-${size}`, {
        file: { download_url: `https://files.test/${size}`, file_id: 'file-1' },
      }),
  };
}

const slot = (number: string, alias: string, limit = '') => `
  WORKDIR_${number}_ALIAS=${alias}
  WORKDIR_${number}_PATH=${scratch()}
  WORKDIR_${number}_READ_ONLY=false
  WORKDIR_${number}_MAX_BINARY_TRANSFER_BYTES=${limit}`;

describe('size limit', () => {
  test('the variable governs the MCP server and the sidecar', async () => {
    expect(limitsWith({ [LIMIT]: '9000000' })).toEqual({ server: 9_000_000, sidecar: 9_000_000 });

    const { inline, attach } = await deploy(`${LIMIT}=9000000${slot('01', 'plain')}`);
    for (const upload of [inline, attach]) {
      expect(await upload('plain', 9_000_000)).toBe(9_000_000);
      expect(await upload('plain', 9_000_001)).toBe('BINARY_PAYLOAD_TOO_LARGE');
    }
  });

  test('a lower workdir limit rejects an attachment, and a higher one does not raise the fetch limit', async () => {
    const { inline, attach } = await deploy(
      `${LIMIT}=100${slot('01', 'lower', '50')}${slot('02', 'higher', '200')}`,
    );
    expect(await attach('lower', 50)).toBe(50);
    expect(await attach('lower', 51)).toBe('BINARY_PAYLOAD_TOO_LARGE');
    expect(await attach('higher', 100)).toBe(100);
    expect(await attach('higher', 101)).toBe('BINARY_PAYLOAD_TOO_LARGE');
    expect(await inline('higher', 200)).toBe(200);
  });

  test.each([undefined, '', '  '])(
    'the old name counts, for the sidecar alone, when the variable is unset or empty (%j)',
    (value) => {
      expect(limitsWith({ [LIMIT]: value, [OLD_NAME]: '99' })).toEqual({
        server: 8_388_608,
        sidecar: 99,
      });
    },
  );

  test.each(['99', '9999', 'nonsense'])('the variable wins when both are set (old: %s)', (old) => {
    expect(limitsWith({ [LIMIT]: '1000', [OLD_NAME]: old })).toEqual({
      server: 1000,
      sidecar: 1000,
    });
  });

  test('a bad value stops the sidecar instead of falling back to the old name', () => {
    expect(() =>
      readIngressSettings({
        [LIMIT]: '0',
        [OLD_NAME]: '99',
        SERVERFS_FILE_INGRESS_ALLOWED_HOSTS: 'files.test',
      }),
    ).toThrow(`${LIMIT} must`);
  });

  test('neither gives 8 MiB', () => {
    expect(limitsWith({})).toEqual({ server: 8 * 2 ** 20, sidecar: 8 * 2 ** 20 });
  });

  // What Compose makes of this line is checked in test/deploy/compose.deploy.ts.
  test('compose.yml passes it to the sidecar', () => {
    const sidecar = /^ {2}serverfs-file-ingress:\n(?: {4}.*\n)+/m.exec(read('compose.yml'));
    expect(sidecar?.[0]).toContain(`- ${LIMIT}\n`);
  });
});

const read = (name: string) => readFileSync(new URL(`../../${name}`, import.meta.url), 'utf8');
