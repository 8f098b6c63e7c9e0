import { z } from 'zod';

export const repository = z.string().describe('The top of the repository. "" is the workdir root.');

export const branch = z.string().nullable().describe('null if HEAD is detached.');

export const notes = z.array(z.string()).optional().describe('What was left out or passed over.');
