import type { Command } from 'commander';
import type { IngressFlags } from '../ingress.js';
import { withEnvFileOption } from '../options.js';

export function addIngressCommand(program: Command): void {
  const command = program
    .command('ingress')
    .description('run the sidecar that downloads chat attachments for upload_binary_file')
    .option('--listen <[host:]port>', 'where the server reaches it (default: 127.0.0.1:8081)');
  withEnvFileOption(command)
    .addHelpText('after', EXAMPLES)
    .action(async (flags: IngressFlags) => {
      const { runIngress } = await import('../ingress.js');
      const { systemNetwork } = await import('../../ingress/network.js');
      await runIngress(flags, systemNetwork);
    });
}

const EXAMPLES = `
Examples:
  SERVERFS_FILE_INGRESS_ALLOW_OPENAI_BLOB_HOSTS=true serverfs ingress
  serverfs ingress --env-file .env

The server uses it when given:
  SERVERFS_FILE_INGRESS_ENABLED=true
  SERVERFS_FILE_INGRESS_URL=http://127.0.0.1:8081`;
