/** A task's limits, under the names that its manifest records. Sizes are UTF-8 bytes. */
export const DEFAULT_TASK_LIMITS = {
  max_prompt_bytes: 65_536,
  max_message_bytes: 65_536,
  max_event_bytes: 65_536,
  max_interaction_bytes: 65_536,
  max_result_chunk_bytes: 65_536,
  result_preview_bytes: 65_536,
  max_final_response_bytes: 262_144,
  max_spooled_result_bytes: 8_388_608,
  max_events_per_task: 10_000,
  max_active_tasks: 4,
  task_timeout_seconds: 7200,
  interaction_timeout_seconds: 1800,
  retention_seconds: 604_800,
};

export type TaskLimits = Readonly<typeof DEFAULT_TASK_LIMITS>;

/** One line on the Bridge's socket, newline included. */
export const MAX_FRAME_BYTES = 1_048_576;

/** Every client waits this long for a tool call. ChatGPT gives up after about a minute. */
export const SAFE_WAIT_SECONDS = 45;

/** claude.ai gives up after four minutes. */
export const MAX_WAIT_SECONDS = 230;

/** With its escapes and the other fields, this much text makes a reply that every client takes. */
export const REPLY_TEXT_BYTES = 49_152;

export const MAX_QUEUED_TASKS = 100;

/** How often an agent may be given its turn in a task with a check. */
export const DEFAULT_ROUNDS = 3;
export const MAX_ROUNDS = 10;

export const MAX_CATALOG_MODELS = 64;

export const WORKDIR_SLOTS = 16;

/** As variables and mounts spell a slot. */
export const slotName = (slot: number): string => String(slot).padStart(2, '0');

export const inMib = (bytes: number): string => `${Number((bytes / 2 ** 20).toPrecision(4))} MiB`;
