import { spawn } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createProtocolConnection } from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { root } from '../scripts/lib/project.js';
import { fromCondaForge, onPath } from '../scripts/lib/tools.js';
import { chart, chartWorkspace, configMap, DOMAIN, HARD, pod, SOFT, SOUND } from './support/charts.js';
import { read } from './support/recipes.js';
import { LINTER, Workspace } from './support/workspace.js';

const NVIM = fromCondaForge('nvim', 'nvim>=0.11.1', 'nvim') ?? onPath('nvim');
const CM = 'chart/templates/cm.yaml';

/** An editor without a screen. `shown` holds each list of diagnostics that it was sent, in order. */
async function withEditor(workspace, work) {
  const server = spawn(process.execPath, [LINTER, '--lsp'], { cwd: workspace.root, env: workspace.env });
  const ended = new Promise((resolve) => server.on('close', resolve));
  const connection = createProtocolConnection(server.stdout, server.stdin);
  const uriOf = (name) => pathToFileURL(workspace.path(name)).href;
  const shown = [];
  let [version, onShown] = [0, () => {}];
  connection.onNotification('textDocument/publishDiagnostics', ({ uri, diagnostics }) => {
    shown.push({ uri, diagnostics, lines: diagnostics.map(({ code = 'problem', range }) => `${code}:${range.start.line + 1}`) });
    onShown();
  });
  connection.listen();
  await connection.sendRequest('initialize', { processId: null, rootUri: null, capabilities: {} });
  const tell = (event, name, more, textDocument) =>
    connection.sendNotification(`textDocument/${event}`, { textDocument: { uri: uriOf(name), ...textDocument }, ...more });
  const editor = {
    shown,
    uriOf,
    open: (name, text = workspace.read(name)) => tell('didOpen', name, {}, { languageId: 'yaml', version: ++version, text }),
    type: (name, text) => tell('didChange', name, { contentChanges: [{ text }] }, { version: ++version }),
    save: (name) => tell('didSave', name),
    close: (name) => tell('didClose', name),
    actions: (name, line) => {
      const range = { start: { line: line - 1, character: 0 }, end: { line: line - 1, character: 0 } };
      return connection.sendRequest('textDocument/codeAction', {
        textDocument: { uri: uriOf(name) },
        range,
        context: { diagnostics: [] },
      });
    },
    sees: (name, lines) =>
      new Promise((resolve, reject) => {
        const last = () => shown.findLast(({ uri }) => uri === uriOf(name));
        const timer = setTimeout(() => reject(new Error(`${name} shows ${last()?.lines}, not ${lines}`)), 60_000);
        (onShown = () => String(last()?.lines.toSorted()) === String(lines) && (clearTimeout(timer), resolve(last())))();
      }),
  };
  try {
    await work(editor);
    await connection.sendRequest('shutdown');
    await connection.sendNotification('exit');
    assert.is(await ended, 0);
  } finally {
    server.kill();
  }
}

test('the defaults are shown first, and what needs exploring stays through later edits, half-typed ones too', async () => {
  const lines = [`a: ${HARD}`, `b: ${SOFT}`, `{{ if .Values.on }}c: queue.x.svc.cluster.local{{ end }}`];
  const at = (...numbers) => numbers.map((line) => `hardcoded-cluster-domain:${line}`);
  const workspace = chartWorkspace(SOUND);
  const before = workspace.snapshot();
  await withEditor(workspace, async (editor) => {
    await editor.open(CM, configMap(...lines));
    await editor.sees(CM, at(5, 7));
    assert.equal(editor.shown[0].lines, at(5));

    editor.shown.length = 0;
    for (const typed of ['{{', '{{ .Val', 'z: {{ .Values.clusterDomain }}']) await editor.type(CM, configMap(typed, ...lines));
    await editor.sees(CM, at(6, 8));
    assert.equal(editor.shown[0].lines, at(6, 8));

    await editor.type(CM, configMap('{{ if', 'z: z', ...lines));
    assert.equal(await editor.actions(CM, 6), []);
    assert.equal(editor.shown.at(-1).lines, at(6, 8));
    await editor.save(CM);
    const { diagnostics } = await editor.sees(CM, [...at(7, 9), 'problem:6']);
    assert.match(diagnostics.at(-1).message, 'parse error');
    await editor.close(CM);
    await editor.sees(CM, []);
  });
  assert.equal(workspace.snapshot(), before);
});

test("a subchart's new file is checked with its parent, and its repair fits text with CRLF and wide characters", async () => {
  const workspace = new Workspace({
    ...chart({ 'templates/_name.tpl': '{{ define "name" }}x{{ end }}', 'templates/pod.yaml': pod() }),
    ...chart({ 'values.yaml': DOMAIN }, 'chart/charts/sub', 'sub'),
  });
  const name = 'chart/charts/sub/templates/new é.yaml';
  const text = configMap('n: {{ include "name" . }}', `a: "😀 http://${HARD}"`, `b: ${SOFT}`).replaceAll('\n', '\r\n');
  const before = workspace.snapshot();
  await withEditor(workspace, async (editor) => {
    await editor.open(name, text);
    const { diagnostics } = await editor.sees(name, ['hardcoded-cluster-domain:6']);
    const document = TextDocument.create('', 'yaml', 0, text);
    assert.is(document.getText(diagnostics[0].range), 'cluster.local');
    assert.equal(await editor.actions(name, 5), []);
    const [{ edit }] = await editor.actions(name, 6);
    const mended = TextDocument.applyEdits(document, edit.changes[editor.uriOf(name)]);
    assert.match(mended, /😀 http:\/\/db\.\{\{ \.Release\.Namespace \}\}\.svc\.\{\{.*clusterDomain.*\}\}"\r\n/);
    await editor.type(name, mended);
    await editor.sees(name, []);
  });
  assert.equal(workspace.snapshot(), before);
});

test('--lsp refuses what would write', async () => {
  const { status, stderr } = await chartWorkspace(SOUND).lint(['--lsp', '--update-baseline']);
  assert.is(status, 2);
  assert.match(stderr, 'Drop --update-baseline');
});

const SESSION = `
local function await(what, test)
  if not vim.wait(60000, test, 10) then error('no ' .. what) end
end
vim.cmd.edit('${CM}')
await('server', function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
vim.api.nvim_feedkeys(vim.keycode('Go<C-u>  a: ${HARD}<Esc>'), 'x', false)
await('diagnostic', function() return #vim.diagnostic.get(0) == 1 end)
local seen = vim.diagnostic.get(0)[1]
vim.ui.select = function(actions, _, choose) choose(actions[1]) end
vim.api.nvim_feedkeys('gra', 'x', false)
await('repair', function() return vim.api.nvim_get_current_line():find('clusterDomain') ~= nil end)
await('end of the diagnostic', function() return #vim.diagnostic.get(0) == 0 end)
io.stdout:write(seen.code, ' ', seen.lnum + 1, '\\n')
vim.cmd('qa!')
`;

(NVIM ? test : test.skip)('Neovim, set up as the docs say, shows a typed fault and applies its repair', async () => {
  const [, setUp] = /```lua\n([^]*?)```/.exec(read('docs/editors.md'));
  const workspace = new Workspace({ ...chart(SOUND), 'init.lua': setUp, 'session.lua': SESSION });
  mkdirSync(`${workspace.env.HELM_DATA_HOME}/plugins`, { recursive: true });
  symlinkSync(root, `${workspace.env.HELM_DATA_HOME}/plugins/lint-dns`);
  const before = workspace.snapshot();
  const env = Object.fromEntries(['CONFIG', 'DATA', 'STATE', 'CACHE'].map((kind) => [`XDG_${kind}_HOME`, workspace.temp]));
  const args = ['--headless', '-n', '-u', 'init.lua', '-c', 'luafile session.lua', '-c', 'cquit'];
  const { status, stdout, stderr } = await workspace.run(NVIM, args, { env });
  assert.equal([status, stdout], [0, 'hardcoded-cluster-domain 6\n'], stderr);
  assert.equal(workspace.snapshot(), before);
});

test.run();
