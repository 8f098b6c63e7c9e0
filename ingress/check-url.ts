import type { HostPolicy } from '../settings/ingress.js';
import { refusal } from './protocol.js';

const OPENAI_HOSTS = [
  /^[a-z0-9-]+\.oaiusercontent\.com$/,
  // Anyone can own a name under blob.core.windows.net, so only the prefix that ChatGPT uses passes.
  /^oaisdmntpr[a-z0-9]{1,14}\.blob\.core\.windows\.net$/,
];

/** Parses a download URL, or a redirect from `base`, and refuses one that the policy does not allow. */
export function checkUrl(text: string, policy: HostPolicy, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (!url || !isPlainHttps(url)) throw refusal('FILE_INGRESS_URL_NOT_ALLOWED');

  // The parser has already put the name in lower case and IDNA form.
  const host = url.hostname.replace(/\.$/, '');
  const isAllowed =
    policy.allowedHosts.includes(host) ||
    (policy.allowOpenAiBlobs && OPENAI_HOSTS.some((pattern) => pattern.test(host)));
  if (!isAllowed) throw refusal('FILE_INGRESS_HOST_NOT_ALLOWED');
  url.hostname = host;
  return url;
}

const isPlainHttps = ({ protocol, port, username, password, href }: URL): boolean =>
  protocol === 'https:' && port === '' && username === '' && password === '' && !href.includes('#');
