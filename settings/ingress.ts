export interface HostPolicy {
  /** In lower-case IDNA form, without a trailing dot. */
  readonly allowedHosts: readonly string[];
  readonly allowOpenAiBlobs: boolean;
}

/** All that the sidecar knows. It has no workdirs. */
export interface IngressSettings {
  readonly hosts: HostPolicy;
  readonly maxBytes: number;
  readonly maxRedirects: number;
  /** For the whole download, redirects included. */
  readonly fetchTimeoutMs: number;
}
