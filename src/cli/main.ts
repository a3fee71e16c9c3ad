import { CommanderError } from 'commander';
import { createCommand, optionsOf } from '../api/flags.js';
import { errorCode, InputError, reasonOf } from '../base/errors.js';
import { run } from '../lint/run.js';
import { jobsFor } from '../lint/settings.js';
import { printable, printableLines } from '../report/escape.js';
import { modeOf } from './modes.js';
import { namespaceGivenToHelm } from './namespace.js';
import { resolveCommand } from './resolve-command.js';
import { rulesCommand } from './rules-command.js';
import { interruptible } from './signals.js';
import { statusLine, writeReports } from './streams.js';

const EXIT = { clean: 0, findings: 1, notChecked: 2 } as const;

async function main(): Promise<number> {
  const command = createCommand().configureOutput({ outputError: (text, write) => write(printableLines(text).join('\n')) });
  const options = { namespace: await namespaceGivenToHelm(), ...optionsOf(command.parse()) };
  if (options.debug) process.env.HELM_DEBUG = 'true';
  if (options.listRules || options.explain !== undefined) {
    process.stdout.write(await rulesCommand(jobsFor(options), options.explain));
    return EXIT.clean;
  }
  if (options.lsp) {
    const { serveEditor } = await import('../lsp/server.js');
    return serveEditor(options, process.stdin, process.stdout);
  }
  if (options.resolve !== undefined || options.from !== undefined) return EXIT[await resolveCommand(options)];
  const { inspect, product, hidesFindings } = modeOf(options);
  const onProgress = statusLine();
  const result = await run(options, { inspect, onProgress }).finally(() => onProgress(''));
  const { charts, failing, notices } = result;
  const shown = hidesFindings ? { ...result, findings: [] } : result;

  if (product) process.stdout.write(product(charts));
  if (!hidesFindings || charts.some(({ problems }) => problems.length))
    writeReports(shown, options, product ? process.stderr : process.stdout);
  for (const notice of notices) process.stderr.write(`${printable(notice)}\n`);
  if (charts.some(({ isUnchecked }) => isUnchecked)) return EXIT.notChecked;
  return failing.size && !hidesFindings ? EXIT.findings : EXIT.clean;
}

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode ? EXIT.notChecked : EXIT.clean;
  const unexpected =
    process.env.HELM_DEBUG === 'true'
      ? String((error as Error).stack)
      : `${reasonOf(error)}. If the cause is not on this machine, report it with the output of --debug.`;
  process.stderr.write(`error: ${printableLines(error instanceof InputError ? error.message : unexpected).join('\n')}\n`);
  return EXIT.notChecked;
}

// A reader such as `head` may leave early, which does not change the verdict.
process.stdout.on('error', (error) => errorCode(error) === 'EPIPE' || process.exit(exitCodeFor(error)));
// If the run ends in any way that we did not foresee, it has not checked everything.
process.exitCode = EXIT.notChecked;
process.on('uncaughtException', (error) => process.exit(exitCodeFor(error)));
void interruptible(main)
  .catch(exitCodeFor)
  .then((code) => (process.exitCode = code));
