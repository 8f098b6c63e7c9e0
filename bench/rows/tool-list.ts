import type { Row } from '../stage.js';
import { withinLine } from '../table.js';
import { EVERY_TOOL, sizesOf } from '../tool-list.js';

export const toolList: Row = async (stage) => {
  const { client } = await stage.serverFsWith(
    EVERY_TOOL.env,
    stage.fixtures.emptyFolder(),
    ...EVERY_TOOL.flags,
  );
  const { tools } = await client.listTools();
  return sizesOf(tools).map(({ part, bytes, atMost }) =>
    withinLine(`${part} of all ${tools.length} tools`, bytes, { atMost, unit: 'bytes' }),
  );
};
