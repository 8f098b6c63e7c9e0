/** Every code that a caller can see. Programs match on these, so none is ever renamed or removed. */
export const ERROR_CODES = [
  // Any call
  'INVALID_REQUEST',
  'REQUEST_CANCELLED',
  'INTERNAL_ERROR',
  'RESOURCE_EXHAUSTED',
  'INSUFFICIENT_SCOPE',

  // Workdirs and paths
  'WORKDIR_NOT_FOUND',
  'WORKDIR_READ_ONLY',
  'PATH_OUTSIDE_WORKDIR',
  'RESERVED_PATH',
  'HIDDEN_PATH_NOT_ALLOWED',
  'DENIED_PATH',
  'ROOT_MUTATION_NOT_ALLOWED',
  'ACCESS_DENIED',
  'PATH_NOT_FOUND',
  'PARENT_NOT_FOUND',
  'PATH_ALREADY_EXISTS',
  'NOT_A_FILE',
  'NOT_A_DIRECTORY',
  'SYMLINK_NOT_ALLOWED',
  'UNSUPPORTED_FILE_TYPE',

  // Reading and searching
  'BINARY_FILE',
  'UNSUPPORTED_TEXT_ENCODING',
  'FILE_CHANGED_DURING_READ',
  'SEARCH_FAILED',
  'RESOURCE_TOO_LARGE',
  'READ_FAILED',

  // Writing
  'REVISION_CONFLICT',
  'EDIT_CONFLICT',
  'TOO_MANY_EDITS',
  'WRITE_TOO_LARGE',
  'BINARY_CONTENT_NOT_ALLOWED',
  'MULTIPLE_HARDLINKS_NOT_SUPPORTED',
  'METADATA_PRESERVATION_FAILED',
  'DIRECTORY_NOT_EMPTY',
  'MUTATION_IO_ERROR',

  // Binary transfer and file ingress
  'BINARY_TRANSFER_DISABLED',
  'BINARY_FILE_TOO_LARGE',
  'BINARY_PAYLOAD_TOO_LARGE',
  'INVALID_BASE64',
  'BINARY_SOURCE_REQUIRED',
  'BINARY_SOURCE_CONFLICT',
  'EXPECTED_REVISION_REQUIRED',
  'EXPECTED_REVISION_NOT_ALLOWED',
  'FILE_INGRESS_DISABLED',
  'FILE_INGRESS_UNAVAILABLE',
  'FILE_INGRESS_FAILED',
  'FILE_INGRESS_BAD_REQUEST',
  'FILE_INGRESS_URL_NOT_ALLOWED',
  'FILE_INGRESS_HOST_NOT_ALLOWED',
  'FILE_INGRESS_ADDRESS_NOT_ALLOWED',
  'FILE_INGRESS_DNS_FAILED',
  'FILE_INGRESS_TOO_MANY_REDIRECTS',
  'FILE_INGRESS_UPSTREAM_FAILED',

  // The writer lease
  'WORKDIR_BUSY',
  'WORKDIR_RECOVERY_REQUIRED',
  'AGENT_LOCK_UNAVAILABLE',
  'LOCK_PATH_UNSAFE',

  // The Bridge and its socket
  'AGENT_BRIDGE_UNAVAILABLE',
  'AGENT_BRIDGE_PROTOCOL_ERROR',
  'AGENT_BRIDGE_ERROR',
  'SOCKET_PATH_IN_USE',
  'SOCKET_DIRECTORY_UNSAFE',
  'STATE_UNUSABLE',
  'PEER_NOT_AUTHORIZED',
  'REQUEST_TOO_LARGE',
  'RESPONSE_TOO_LARGE',
  'PROTOCOL_VERSION_UNSUPPORTED',
  'METHOD_NOT_FOUND',
  'BRIDGE_PROTOCOL_ERROR',
  'BRIDGE_CLOSED',

  // Submitting
  'AGENT_DISABLED',
  'AGENT_RUNTIME_NOT_ALLOWED',
  'AGENT_PROFILE_NOT_ALLOWED',
  'AGENT_EFFORT_NOT_SUPPORTED',
  'INVALID_WORKDIR_PATH',
  'WORKDIR_PATH_NOT_FOUND',
  'AGENT_RUNTIME_UNAVAILABLE',
  'AGENT_PROMPT_TOO_LARGE',
  'AGENT_TASK_LIMIT_REACHED',
  'AGENT_IDEMPOTENCY_CONFLICT',
  'AGENT_SESSION_NOT_RESUMABLE',

  // Following and answering a task
  'AGENT_TASK_NOT_FOUND',
  'AGENT_TASK_TERMINAL',
  'AGENT_TASK_NOT_ACTIVE',
  'AGENT_MESSAGE_TOO_LARGE',
  'AGENT_INTERACTION_TOO_LARGE',
  'REQUEST_NOT_FOUND',
  'REQUEST_ALREADY_RESOLVED',
  'REQUEST_STALE',
  'INVALID_APPROVAL_DECISION',
  'INVALID_QUESTION_ANSWER',
  'PERMISSION_OUTSIDE_POLICY',
  'OWNER_APPROVAL_REQUIRED',
  'INVALID_LIMIT',
  'INVALID_TASK_TRANSITION',
  'AGENT_RESULT_NOT_RETRIEVABLE',
  'INVALID_RESULT_OFFSET',
  'INVALID_RESULT_LIMIT',
  'AGENT_RESULT_STORAGE_ERROR',

  // Diff and undo
  'AGENT_TASK_NOT_FINISHED',
  'SNAPSHOT_UNAVAILABLE',
  'UNDO_CONFLICT',

  // Why a task failed or was interrupted
  'AGENT_PROVIDER_ERROR',
  'AGENT_PROVIDER_DISCONNECTED',
  'AGENT_RUNTIME_NOT_READY',
  'AGENT_RESULT_TOO_LARGE',
  'AGENT_TASK_TIMED_OUT',
  'AGENT_INTERACTION_TIMED_OUT',
  'BRIDGE_SHUTDOWN',
  'BRIDGE_RESTARTED',
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

/** The one error that crosses a boundary. Its message names the cause and what to do next. */
export class ServerFsError extends Error {
  override readonly name = 'ServerFsError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const isErrorCode = (value: unknown): value is ErrorCode =>
  ERROR_CODES.some((code) => code === value);

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

/** The `code` of a system error, such as `ENOENT`. */
export const systemCodeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string'
    ? error.code
    : undefined;
