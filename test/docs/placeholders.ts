const PLACEHOLDER = /^<\w+>$/;

/** Remembers the value that a reply had where a page shows `'<name>'`. */
export function createPlaceholders() {
  const values = new Map<string, unknown>();

  /** The real reply as the page would show it, so that the two are equal if the page is true. */
  function abridge(real: unknown, shown: unknown): unknown {
    if (typeof shown === 'string') return standsFor(shown, real) ? shown : real;
    if (Array.isArray(real) && Array.isArray(shown)) {
      const items = shown.at(-1) === '…' ? [...real.slice(0, shown.length - 1), '…'] : real;
      return items.map((item, index) => abridge(item, shown[index]));
    }
    if (!isObject(real) || !isObject(shown)) return real;
    return Object.fromEntries(
      Object.entries(shown).map(([name, value]) => [name, abridge(real[name], value)]),
    );
  }

  function standsFor(shown: string, real: unknown) {
    if (real === undefined || real === null) return false;
    if (PLACEHOLDER.test(shown)) {
      values.set(shown, real);
      return true;
    }
    const parts = shown.split('…').map((part) => part.replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
    return typeof real === 'string' && new RegExp(`^${parts.join('.*')}$`, 's').test(real);
  }

  const fill = (args: unknown): Record<string, unknown> =>
    JSON.parse(JSON.stringify(args), (_, value) => values.get(value) ?? value);

  return { abridge, fill };
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
