/** What the agent's model reads when the user refuses one of its actions. */
export const describeDenial = (reason: string | undefined): string =>
  reason ? `The user did not approve this, and said: ${reason}` : 'The user did not approve this.';
