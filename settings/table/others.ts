import type { SettingTable } from '../../contract/settings/setting.js';
import { text, wholeNumber } from '../../contract/settings/values.js';

/** Variables with our prefix that are meant for other programs. */
export const FOR_OTHERS = {
  uid: {
    name: 'UID',
    schema: wholeNumber(0),
    text: 'The user that Compose runs the containers as',
  },
  gid: {
    name: 'GID',
    schema: wholeNumber(0),
    text: 'The group that Compose runs the containers as',
  },
  image: {
    name: 'IMAGE',
    schema: text,
    text: 'Ignored, since Compose builds the image from the clone',
  },
  taskId: {
    name: 'TASK_ID',
    schema: text,
    text: "The Bridge sets this for an agent's processes, to the id of their task",
  },
} satisfies SettingTable;
