import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { startServerFs } from '../support/start-server.js';
import { addressOf } from './fixtures.js';

/** One Chromium for a test file. Returns a function that starts a console and opens its page. */
export function useChromium() {
  let browser: Browser;
  beforeAll(async () => {
    // Playwright's own flags already turn off Chromium's background networking.
    const args = ['--disable-gpu', '--disable-quic'];
    browser = await chromium.launch({ executablePath: findChromium(), args });
  });
  afterAll(() => browser.close());

  return async (stateDir: string) => {
    const url = await addressOf(startServerFs(['console', '--state-dir', stateDir]));
    const page = await browser.newPage({ viewport: { width: 1500, height: 1100 } });
    page.setDefaultTimeout(60_000);
    const faults: string[] = [];
    page.on('pageerror', ({ message }) => faults.push(message));
    page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
    page.on(
      'console',
      (line) => /Security Policy|Trusted/.test(line.text()) && faults.push(line.text()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

/** Waits until the chart marks `state` as the current one. */
export const untilIn = (page: Page, state: string) =>
  page.locator(`.leaf.current[data-state="${state}"]`).waitFor();

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

export async function markedEdges(page: Page, mark: string) {
  const edges = await page.locator(`.edge.${mark}`).all();
  return new Set(await Promise.all(edges.map((edge) => edge.getAttribute('data-edge'))));
}

export function findChromium() {
  const found = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
    .find((path) => existsSync(path));
  if (!found) throw new Error('These tests need chromium on PATH: apt-get install chromium');
  return found;
}
