import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { type Provider, providerError } from '../provider.js';

/** What the user has said about a folder and all that lies below it. */
export interface TrustRule {
  readonly folder: string;
  readonly isTrusted: boolean;
}

const FORMATS = {
  levels: z
    .record(z.string(), z.enum(['TRUST_FOLDER', 'TRUST_PARENT', 'DO_NOT_TRUST']))
    .transform((levels) =>
      Object.entries(levels).map(([path, level]) => ({
        folder: level === 'TRUST_PARENT' ? dirname(path) : path,
        isTrusted: level !== 'DO_NOT_TRUST',
      })),
    ),
  list: z
    .object({ trustedFolders: z.array(z.string()).default([]) })
    .transform(({ trustedFolders }) =>
      trustedFolders.map((folder) => ({ folder, isTrusted: true })),
    ),
};

const STRING_OR_COMMENT = /("(?:\\.|[^"\\])*")|\/\/.*|\/\*[\s\S]*?\*\//g;

/** Reads an agent's file of trusted folders, which is JSON with comments. */
export function readTrustRules(
  provider: Provider,
  file: string,
  format: keyof typeof FORMATS,
): TrustRule[] {
  if (!existsSync(file)) return [];
  try {
    const text = new TextDecoder().decode(readFileSync(file));
    return FORMATS[format].parse(JSON.parse(text.replaceAll(STRING_OR_COMMENT, '$1')));
  } catch {
    throw providerError(
      provider,
      `ServerFS cannot read which folders it trusts, so a private copy might be trusted wrongly. Mend its ${basename(file)}, or leave out isolated.`,
    );
  }
}

/** The rule of the nearest folder decides, and distrust wins a tie. `undefined` if none applies. */
export function isTrusted(rules: readonly TrustRule[], folder: string): boolean | undefined {
  const asked = withSlash(folder);
  const covering = rules
    .map((rule) => ({ ...rule, folder: withSlash(rule.folder) }))
    .filter((rule) => asked.startsWith(rule.folder));
  return covering.toSorted(
    (a, b) => b.folder.length - a.folder.length || Number(a.isTrusted) - Number(b.isTrusted),
  )[0]?.isTrusted;
}

const withSlash = (path: string): string =>
  join(existsSync(path) ? realpathSync(path) : resolve(path), '/');
