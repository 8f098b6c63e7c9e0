import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { findChromium } from '../../console/chromium.js';
import { PASSWORD } from './oauth-client.js';

/** The owner's phone, for which every host name leads to the proxy. */
export async function openPhone(site: { proxyPort: number }, { javaScriptEnabled = true } = {}) {
  const rules = `--host-resolver-rules=MAP * 127.0.0.1:${site.proxyPort}, EXCLUDE 127.0.0.1`;
  const args = ['--disable-gpu', '--disable-quic', '--no-proxy-server', rules];
  const browser = await chromium.launch({ executablePath: findChromium(), args });
  onTestFinished(() => browser.close());
  const viewport = { width: 390, height: 844 };
  const context = await browser.newContext({
    viewport,
    isMobile: true,
    ignoreHTTPSErrors: true,
    javaScriptEnabled,
  });
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('console', (line) => /Security Policy/.test(line.text()) && faults.push(line.text()));

  async function press(button: string) {
    await page.getByRole('button', { name: button }).click();
    await page.getByText('Back at the client').waitFor();
    expect(faults).toEqual([]);
    return new URL(page.url()).searchParams;
  }
  /** Ticks `grants` beside those that the page ticks, and returns what the client is sent. */
  async function allow(url: string, ...grants: string[]) {
    await page.goto(url);
    for (const grant of grants) await page.getByLabel(new RegExp(`^${grant}`)).check();
    await page.getByLabel('Your ServerFS password').fill(PASSWORD);
    return press('Allow');
  }
  return { page, press, allow };
}
