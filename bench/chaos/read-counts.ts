import { parseArgs } from 'node:util';

/** Reads `--name N` for each of `defaults`, and exits with 2 on anything else. */
export function readCounts<Name extends string>(defaults: Record<Name, number>) {
  const names = Object.keys(defaults);
  const options = Object.fromEntries(names.map((name) => [name, { type: 'string' as const }]));
  try {
    const given = Object.entries(parseArgs({ options }).values).map(([name, text]) => {
      if (!/^[1-9]\d{0,8}$/.test(String(text))) {
        throw new Error(`--${name} takes a whole number above 0, of up to nine digits`);
      }
      return [name, Number(text)];
    });
    return { ...defaults, ...Object.fromEntries(given) } as Record<Name, number>;
  } catch (error) {
    console.error((error as Error).message);
    console.error(`Options: ${names.map((name) => `--${name} N`).join(', ')}`);
    process.exit(2);
  }
}
