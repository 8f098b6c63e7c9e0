import type { SettingTable } from '../../contract/settings/setting.js';
import { text, wholeNumber } from '../../contract/settings/values.js';

/** Variables with our prefix that are meant for other programs. */
export const FOR_OTHERS = {
  uid: {
    name: 'UID',
    schema: wholeNumber(0),
    text: "The containers' user",
  },
  gid: {
    name: 'GID',
    schema: wholeNumber(0),
    text: "The containers' group",
  },
  taskId: {
    name: 'TASK_ID',
    schema: text,
    text: "Set for a task's processes",
  },
} satisfies SettingTable;
