type Payload = Record<string, unknown>;

const marked = (sign: string, text: string): string =>
  text.replace(/\n$/, '').replace(/^|(?<=\n)/g, sign);

/** Claude Code and Qoder ask for an edit with their tool's arguments. This turns those into a patch. */
export function withPatch(payload: Payload): Payload {
  if (!payload.file_changes || payload.patch) return payload;
  const { old_string, new_string, content, ...rest } = (payload.tool_input ?? {}) as Payload;
  const isEdit = typeof old_string === 'string' && typeof new_string === 'string';
  const isWrite = typeof content === 'string';
  if (isEdit === isWrite) return payload;
  const patch = isEdit
    ? `@@ a part of the file @@\n${marked('-', old_string)}\n${marked('+', new_string)}`
    : `@@ the whole file @@\n${marked('+', String(content))}`;
  // Its other arguments, such as `replace_all`, stay in view.
  const others = Object.entries(rest).map(([name, value]) => [`tool_${name}`, value] as const);
  return { ...Object.fromEntries(others), ...payload, patch, tool_input: undefined };
}
