import { CommanderError, type Command } from 'commander';
import type { LintOptions, Report } from '../../types/index.js';
import { context, inContext } from '../base/context.js';
import { InputError } from '../base/errors.js';
import { absolute, statOf } from '../base/paths.js';
import { nearest } from '../base/text.js';
import { run } from '../lint/run.js';
import { jsonReport } from '../report/json.js';
import { collectList } from './flag-values.js';
import { createCommand, optionsOf, type CommandOptions } from './flags.js';

/** These print something other than the report, or say how it is printed. */
const FOR_THE_COMMAND = /^(?:print[A-Z]\w+|format|output|quiet|verbose|listRules|explain|resolve|from|lsp|pluginVersion)$/;

/** The words that the option would be on a command line. */
function wordsOf(command: Command, name: string, value: unknown): string[] {
  const flags = command.options.filter((option) => option.attributeName() === name);
  const [flag] = flags;
  if (!flag) {
    const names = command.options.map((option) => option.attributeName());
    throw new InputError(`There is no option ${name}. Did you mean ${nearest(name, [...names, 'paths', 'cwd', 'signal'])}?`);
  }
  if (FOR_THE_COMMAND.test(name)) throw new InputError(`${name} is for the command line, as lint() prints nothing. Drop it.`);
  const isSwitch = flags.every((each) => each.isBoolean() || each.negate);
  if (isSwitch && typeof value !== 'boolean') throw new InputError(`The option ${name} is a switch. Give true or false.`);
  if (value === false || (value === true && !flag.required))
    return flags.flatMap(({ negate, long = '' }) => (negate === value ? [] : long));
  return [value].flat().map((item) => {
    if (typeof item !== 'string' && typeof item !== 'number')
      throw new InputError(`The option ${name} has a value of type ${typeof item}. Give what ${flag.long} takes, as a string.`);
    // A comma is part of a name here.
    return `${flag.long}=${flag.parseArg === collectList ? `"${String(item).replaceAll('"', '""')}"` : item}`;
  });
}

/** The flags' own parser checks the options, so that both take and refuse the same. */
export function parseOptions({ paths = [], ...options }: Omit<LintOptions, 'cwd' | 'signal'>): CommandOptions {
  const command = createCommand().configureOutput({ writeErr: () => {} });
  const words = Object.entries(options).flatMap(([name, value]) => (value === undefined ? [] : wordsOf(command, name, value)));
  try {
    return optionsOf(command.parse([...words, '--', ...[paths].flat()], { from: 'user' }));
  } catch (error) {
    throw error instanceof CommanderError ? new InputError(error.message.replace(/^error: /, '')) : error;
  }
}

/** Checks what the options name, and gives the JSON report. Bad usage rejects, and so does an aborted `signal`. */
export async function lint({ cwd = '.', signal = context().signal, ...options }: LintOptions = {}): Promise<Report> {
  signal.throwIfAborted();
  if (!statOf(cwd)?.isDirectory()) throw new InputError(`The working directory ${cwd} is no folder. Correct the option cwd.`);
  const result = await inContext({ cwd: absolute(cwd), signal, filesRead: new Set() }, () => run(parseOptions(options)));
  return jsonReport(result);
}
