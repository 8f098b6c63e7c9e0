import { readFileSync } from 'node:fs';
import { SourceMap, type SourceMapPayload } from 'node:module';

const FRAME = /(?<=^ {4}at .*)(?:file:\/\/)?\/[^\s()]+:\d+:\d+(?=\)?$)/gm;

/** Where an error was thrown, as `folder/file:line` for each frame, so with no path of the host. */
export const codeLocations = ({ stack = '' }: Error): string[] =>
  (stack.match(FRAME) ?? []).map((frame) => inSource(frame).split('/').slice(-2).join('/'));

/** The build is minified. Its maps are read only now, since Node would read them all at the start. */
function inSource(frame: string): string {
  const [, file = '', line, column] = /^(.*):(\d+):(\d+)$/.exec(frame) ?? [];
  try {
    const text = readFileSync(new URL(`${file}.map`), 'utf8');
    const map = new SourceMap(JSON.parse(text) as SourceMapPayload);
    const origin = map.findOrigin(Number(line), Number(column));
    if ('fileName' in origin) return `${origin.fileName}:${origin.lineNumber}`;
  } catch {
    // A file that is not the build's has no map, and needs none.
  }
  return `${file}:${line}`;
}
