import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/**
 * These are not open source, and their terms give no right to change them or hand them on. So they
 * stay out of the bundle, and package.json is `private`: each user's own install builds ServerFS.
 *
 * Nor are they dependencies, because Claude's would bring a 350 MB binary and Qoder's would download
 * one, while ServerFS runs the user's own CLI.
 */
export const VENDOR_SDKS = ['@anthropic-ai/claude-agent-sdk', '@qoder-ai/qoder-agent-sdk'];

/** Copies each SDK whole and unchanged, with its licence, to where the bundle's `import()` finds it. */
export function copyVendorSdks(): void {
  for (const name of VENDOR_SDKS) {
    const [source, copy] = [join('node_modules', name), join('dist/node_modules', name)];
    const manifest = readFileSync(join(source, 'package.json'), 'utf8');
    const copiedManifest = join(copy, 'package.json');
    if (existsSync(copiedManifest) && readFileSync(copiedManifest, 'utf8') === manifest) continue;
    rmSync(copy, { recursive: true, force: true });
    // The manifest goes last, so that a copy which was cut short is made again.
    const filter = (file: string): boolean => file !== join(source, 'package.json');
    cpSync(source, copy, { recursive: true, filter });
    cpSync(join(source, 'package.json'), copiedManifest);
  }
}
