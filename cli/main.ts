#!/usr/bin/env -S node --
// Without that `--`, Node takes our `--env-file` for its own.
import module from 'node:module';
import { fileURLToPath } from 'node:url';

// From version 22, Node can keep compiled code for the next start. What it keeps gets run, so it
// lies beside the code, and not in Node's usual place: a sandboxed agent may write in /tmp.
const { enableCompileCache } = module as { enableCompileCache?: (folder: string) => unknown };
enableCompileCache?.(fileURLToPath(new URL('../cache', import.meta.url)));

await import('./run.js');
