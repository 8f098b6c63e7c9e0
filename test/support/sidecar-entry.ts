// `serverfs ingress --env-file FILE --listen 0`, on a network that leads only to a loopback host.
import { runIngress } from '../../cli/ingress.js';
import { loopbackNetwork } from './loopback-network.js';

const { envFile, port, ca } = JSON.parse(process.argv[2]!);
await runIngress({ envFile, listen: '0' }, loopbackNetwork({ port, ca }));
