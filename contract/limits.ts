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

/** ChatGPT gives up on a tool call after about a minute. */
export const MAX_WAIT_SECONDS = 45;

export const MAX_CATALOG_MODELS = 64;

export const WORKDIR_SLOTS = 16;

/** As variables and mounts spell a slot. */
export const slotName = (slot: number): string => String(slot).padStart(2, '0');
