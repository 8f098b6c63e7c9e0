// Loaded before `serverfs`: each name gets a made-up address, and each connection goes to loopback.
import { connect } from 'node:tls';
import { systemNetwork } from '../../../dist/ingress/network.js';

const { port, ca } = JSON.parse(process.env.DOCUMENT_HOST);

systemNetwork.resolve = async (host) => [host === 'private.test' ? '10.0.0.1' : '11.22.33.44'];
systemNetwork.connect = (options) => connect({ ...options, host: '127.0.0.1', port, ca });
