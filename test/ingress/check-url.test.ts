import { expect, test } from 'vitest';
import { checkUrl } from '../../ingress/check-url.js';

const listed = { allowedHosts: ['files.test', 'xn--bcher-kva.test'], allowOpenAiBlobs: false };
const openAi = { allowedHosts: [], allowOpenAiBlobs: true };
const withCode = (code: string) => expect.objectContaining({ code });

test.each([
  ['https://FILES.Test./a?sig=x%2By', 'https://files.test/a?sig=x%2By'],
  ['https://files.test:443/a', 'https://files.test/a'],
  ['https://Bücher.test/a', 'https://xn--bcher-kva.test/a'],
])('%s is allowed as %s', (typed, parsed) => {
  expect(checkUrl(typed, listed).href).toBe(parsed);
});

test.each([
  'http://files.test/a',
  'https://files.test:8443/a',
  'https://user@files.test/a',
  'https://:secret@files.test/a',
  'https://files.test/a#part',
  'https://files.test/a#',
  'file:///etc/hostname',
  '/mnt/data/report.pdf',
  '',
])('the URL "%s" is refused', (url) => {
  expect(() => checkUrl(url, listed)).toThrow(withCode('FILE_INGRESS_URL_NOT_ALLOWED'));
});

test.each([
  'https://other.test/a',
  'https://sub.files.test/a',
  'https://files.test.other.test/a',
  'https://other.test\\@files.test/a',
  'https://files.test../a',
  'https://127.0.0.1/a',
  'https://[::1]/a',
])('the host of %s is refused', (url) => {
  expect(() => checkUrl(url, listed)).toThrow(withCode('FILE_INGRESS_HOST_NOT_ALLOWED'));
});

test.each([
  'oaisdmntprwestus3.blob.core.windows.net',
  'oaisdmntprpolandcentral.blob.core.windows.net',
  'files.oaiusercontent.com',
  'sdmntprwestus.oaiusercontent.com',
])("%s passes only when the switch for OpenAI's hosts is on", (host) => {
  const url = `https://${host}/a`;
  expect(checkUrl(url, openAi).href).toBe(url);
  expect(() => checkUrl(url, listed)).toThrow(withCode('FILE_INGRESS_HOST_NOT_ALLOWED'));
});

test.each([
  'oaisdmntpr.blob.core.windows.net',
  'oaisdmntpr123456789012345.blob.core.windows.net',
  'xoaisdmntprwest.blob.core.windows.net',
  'oaisdmntprwest.x.blob.core.windows.net',
  'oaisdmntprwest.blob.core.windows.net.other.test',
  'filesoaiusercontent.com',
  'files.oaiusercontent.com.other.test',
])("%s is not one of OpenAI's blob hosts", (host) => {
  expect(() => checkUrl(`https://${host}/a`, openAi)).toThrow(
    withCode('FILE_INGRESS_HOST_NOT_ALLOWED'),
  );
});
