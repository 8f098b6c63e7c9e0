/** For a long list of names with no spaces in them. */
export const words = (text: string): string[] => text.trim().split(/\s+/);
