import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { createMessageConnection } from 'vscode-languageserver/node';

/** @import { Stopwatch } from './stopwatch.js' */

/**
 * The seconds from each of some edits of values.yaml to the first diagnostics for it.
 * @type {(watch: Stopwatch, chart: string, edits: number) => Promise<number[]>}
 */
export async function editorDelays(watch, chart, edits) {
  const wholeCheck = watch.time(watch.helm, [['lint-dns', chart]]).seconds;
  const server = spawn(watch.helm, ['lint-dns', '--lsp'], { env: watch.env, stdio: ['pipe', 'pipe', 'ignore'] });
  const connection = createMessageConnection(server.stdout, server.stdin);
  connection.listen();
  await connection.sendRequest('initialize', { processId: process.pid, rootUri: null, capabilities: {} });
  const file = path.join(chart, 'values.yaml');
  const [uri, text] = [pathToFileURL(file).href, readFileSync(file, 'utf8')];
  await connection.sendNotification('textDocument/didOpen', { textDocument: { uri, languageId: 'yaml', version: 0, text } });

  const delays = [];
  for (let version = 1; version <= edits; version++) {
    // The last edit's whole check is over by then.
    await pause(1000 * (wholeCheck + 0.5));
    const start = performance.now();
    await new Promise((resolve) => {
      connection.onNotification('textDocument/publishDiagnostics', (published) => {
        if (published.uri === uri && published.version === version) resolve(undefined);
      });
      const contentChanges = [{ text: `${text}\n# ${version}\n` }];
      void connection.sendNotification('textDocument/didChange', { textDocument: { uri, version }, contentChanges });
    });
    delays.push((performance.now() - start) / 1000);
  }
  await connection.sendRequest('shutdown');
  await connection.sendNotification('exit');
  connection.dispose();
  return delays;
}
