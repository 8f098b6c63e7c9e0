/** The few values that were last asked for, by key. */
export class Recent<Value> {
  readonly #values = new Map<string, Value>();

  async get(key: string, make: () => Value | Promise<Value>): Promise<Value> {
    const value = this.#values.get(key) ?? (await make());
    this.#values.delete(key);
    this.#values.set(key, value);
    for (const old of [...this.#values.keys()].slice(0, -KEPT)) this.#values.delete(old);
    return value;
  }

  clear(): void {
    this.#values.clear();
  }
}

const KEPT = 4;
