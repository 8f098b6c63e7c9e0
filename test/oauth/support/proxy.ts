import { on } from 'node:events';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { fetchVia } from './http.js';
import { freePort, startSite } from './site.js';

/** A site behind Debian's nginx, which ends TLS. Any other host that it is asked for is a client's page. */
export async function startProxiedSite(flags?: string[], env?: object) {
  const proxyPort = await freePort();
  const site = await startSite({ origin: `https://localhost:${proxyPort}`, flags, env });
  const { certFile, keyFile, cert } = site.identity;
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  const folder = scratch({
    'nginx.conf': `
      daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
      http {
        access_log off;
        ${temporary.map((name) => `${name}_temp_path ${name};`).join(' ')}
        ssl_certificate ${certFile};
        ssl_certificate_key ${keyFile};
        server {
          listen 127.0.0.1:${proxyPort} ssl default_server;
          default_type text/html;
          return 200 'Back at the client';
        }
        server {
          listen 127.0.0.1:${proxyPort} ssl;
          server_name localhost;
          location / {
            proxy_pass http://127.0.0.1:${site.port};
            proxy_set_header Host $host;
            proxy_buffering off;
          }
        }
      }`,
  });
  const nginx = execa({ reject: false })`/usr/sbin/nginx -e stderr -p ${folder} -c nginx.conf`;
  onTestFinished(async () => {
    nginx.kill();
    await nginx;
  });
  const ended = nginx.then(({ message }) => Promise.reject(new Error(message)));
  // nginx names its version once it has bound its port.
  const listening = (async () => {
    for await (const [chunk] of on(nginx.stderr, 'data')) if (/nginx\/\d/.test(chunk)) return;
  })();
  await Promise.race([listening, ended]);
  return Object.assign(site, { proxyPort, fetch: fetchVia(proxyPort, cert) });
}
