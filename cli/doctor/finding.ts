/** The result of one check. A warning does not fail the doctor. */
export type Finding = { readonly check: string; readonly detail: string } & (
  | { readonly status: 'ok' }
  | { readonly status: 'warn' | 'fail'; readonly remedy: string }
);

export const ok = (check: string, detail: string): Finding => ({ check, status: 'ok', detail });

export const warn = (check: string, detail: string, remedy: string): Finding => ({
  check,
  status: 'warn',
  detail,
  remedy,
});

export const fail = (check: string, detail: string, remedy: string): Finding => ({
  check,
  status: 'fail',
  detail,
  remedy,
});

/** For the product's own messages, which state the cause in one sentence and then what to do. */
export function failWith(check: string, message: string, otherwise: string): Finding {
  const [, cause = message, remedy = otherwise] = /^(.+?\.) ([A-Z].+)$/s.exec(message) ?? [];
  return fail(check, cause, remedy);
}
