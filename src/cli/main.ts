import { CommanderError } from 'commander';
import { errorCode, InputError, reasonOf } from '../base/errors.js';
import { ConfigFinder } from '../config/config-file.js';
import { Jobs } from '../lint/jobs.js';
import { printableLines } from '../report/escape.js';
import { Helm } from '../tools/helm.js';
import { lintCommand } from './lint-command.js';
import { createCommand, type Options } from './options.js';
import { releaseEntries } from './release-options.js';
import { releasesCommand } from './releases-command.js';
import { restartForManyCharts } from './restart.js';
import { rulesCommand } from './rules-command.js';
import { onExit } from './signals.js';

const EXIT = { clean: 0, findings: 1, notChecked: 2 } as const;

async function run(): Promise<number> {
  const command = createCommand()
    .configureOutput({ outputError: (text, write) => write(printableLines(text).join('\n')) })
    .parse();
  const options = command.opts<Options>();
  restartForManyCharts(command.args, options);
  if (options.debug) process.env.HELM_DEBUG = 'true';
  const jobs = new Jobs(new ConfigFinder(options.config), options.rulesDir ?? []);
  if (options.listRules || options.explain !== undefined) {
    process.stdout.write(await rulesCommand(jobs, options.explain));
    return EXIT.clean;
  }
  const entries = releaseEntries(command.args, options);
  const helm = new Helm({ binary: process.env.HELM_BIN || 'helm', jobs: options.jobs, timeoutSeconds: options.timeout });
  onExit(() => helm.close());
  const running = entries.length ? releasesCommand(helm, jobs, entries, options) : lintCommand(helm, jobs, command.args, options);
  const { charts, failing } = await running.finally(() => helm.close());
  if (charts.some(({ isUnchecked }) => isUnchecked)) return EXIT.notChecked;
  return failing.size ? EXIT.findings : EXIT.clean;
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
void run()
  .catch(exitCodeFor)
  .then((code) => (process.exitCode = code));
