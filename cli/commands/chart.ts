import type { Command } from 'commander';

const HELP = `
The chart is made from the machine that the Bridge runs. GitHub draws it in a \`mermaid\` block.

Examples:
  serverfs chart task
  serverfs chart supervisor > supervisor.mmd`;

export function addChartCommand(program: Command): void {
  program
    .command('chart')
    .description("print one of the Bridge's state machines as Mermaid")
    .argument('<name>', 'a machine, such as task or supervisor. An unknown name lists them all')
    .addHelpText('after', HELP)
    .action(async (name: string) => {
      const { printChart } = await import('../chart.js');
      printChart(name);
    });
}
