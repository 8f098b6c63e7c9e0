import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { type Browser, chromium, type Frame, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import type { PuppetOptions } from '../support/puppet-bridge.js';
import { scratch } from '../support/scratch.js';
import { startServerFs } from '../support/start-server.js';
import { addressOf, startWatchedBridge } from './fixtures.js';

/** A phone and a laptop. */
export const WIDTHS = [390, 1280];

/** One Chromium for a test file. Returns the ways to start a console and open its page. */
export function useChromium() {
  let browser: Browser;
  beforeAll(async () => {
    // Playwright's own flags already turn off Chromium's background networking.
    const args = ['--disable-gpu', '--disable-quic'];
    browser = await chromium.launch({ executablePath: findChromium(), args });
  });
  afterAll(() => browser.close());

  async function newPage(width: number) {
    const viewport = { width, height: 800 };
    const page = await browser.newPage({ viewport, hasTouch: true, ignoreHTTPSErrors: true });
    page.setDefaultTimeout(60_000);
    const faults: string[] = [];
    page.on('pageerror', ({ message }) => faults.push(message));
    page.on('console', (line) => {
      // Chromium logs each refused request too, and tests cause those.
      const isFault = line.type() === 'error' && !line.text().startsWith('Failed to load');
      if (isFault) faults.push(line.text());
    });
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    return { page, faults };
  }

  async function openConsole(stateDir: string, width: number) {
    const server = startServerFs(['console', '--state-dir', stateDir]);
    const url = await addressOf(server);
    const { page, faults } = await newPage(width);
    page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
    await page.goto(url);
    return { page, server, visit: (address: string) => page.goto(url + address) };
  }

  /** With a puppet Bridge, whose workdirs are in `bridge.root`. */
  async function openWithBridge(width: number, options?: PuppetOptions) {
    const bridge = await startWatchedBridge(scratch(), options);
    return { bridge, ...(await openConsole(bridge.settings.stateDir, width)) };
  }

  return { newPage, openConsole, openWithBridge };
}

/**
 * In light and in dark, the page passes axe and nothing is wider than the screen. If
 * `SCREENSHOT_DIR` is set, a picture of each goes there.
 */
export async function expectUsable(page: Page, name: string, frame = page.mainFrame()) {
  await frame.evaluate(axe.source);
  await frame.locator('fieldset:disabled').waitFor({ state: 'detached' });
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    await frame.locator(`html[data-theme=${colorScheme}]`).waitFor();
    const folder = process.env.SCREENSHOT_DIR;
    const file = `${name}-${page.viewportSize()?.width}-${colorScheme}.png`;
    if (folder) await page.screenshot({ path: join(folder, file), animations: 'disabled' });
    const { violations } = await frame.evaluate<axe.AxeResults>('axe.run({ preload: false })');
    const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    expect(faults).toEqual([]);
  }
  const tooWide = await frame.evaluate(`[...document.querySelectorAll('html, header, main, .pane')]
    .filter((element) => element.scrollWidth > element.clientWidth)
    .map((element) => element.tagName)`);
  expect(tooWide).toEqual([]);
}

/** Waits until the chart marks `state` as the last of its path. */
export const untilIn = (page: Page, state: string) =>
  page.locator(`.leaf.current[data-state="${state}"]`).waitFor();

export const region = (page: Page | Frame, name: string) =>
  page.getByRole('region', { name, exact: true });

export const button = (page: Page | Frame, name: string | RegExp) =>
  page.getByRole('button', { name, exact: true });

/** The value of one field of the details. */
export const field = (page: Page, name: string) =>
  page.locator(`.details > dl > dt:text-is("${name}") + dd`);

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
