import type { Command } from 'commander';

interface Group<Action extends string, Flags> {
  readonly name: string;
  readonly description: string;
  /** For each subcommand, lines without `serverfs NAME`. */
  readonly examples: Readonly<Record<Action, readonly string[]>>;
  readonly defaultAction?: NoInfer<Action>;
  readonly run: (action: Action, argument: string | undefined, flags: Flags) => Promise<void>;
}

/** A command whose subcommands share its options, and the function that adds one of them. */
export function addGroup<Action extends string, Flags extends object>(
  program: Command,
  { name, description, examples, defaultAction, run }: Group<Action, Flags>,
): [group: Command, add: (action: Action, description: string) => Command] {
  const help = (lines: readonly string[]): string =>
    ['\nExamples:', ...lines.map((line) => `  serverfs ${name} ${line}`)].join('\n');
  const group = program
    .command(name)
    .description(description)
    .configureHelp({ showGlobalOptions: true })
    .addHelpText('after', help(Object.values<readonly string[]>(examples).flat()));
  const add = (action: Action, text: string): Command =>
    group
      .command(action, { isDefault: action === defaultAction })
      .description(text)
      .addHelpText('after', help(examples[action]))
      .action(function (this: Command) {
        return run(action, this.args[0], this.optsWithGlobals<Flags>());
      });
  return [group, add];
}
