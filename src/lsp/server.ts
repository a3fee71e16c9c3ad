import type { Readable, Writable } from 'node:stream';
import { version } from '#compiled-schemas';
import { CodeActionKind, createConnection, TextDocuments, TextDocumentSyncKind } from 'vscode-languageserver/node';
import type { CodeAction, CodeActionParams, Connection } from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { groupBy, uniqueBy } from '../base/collections.js';
import { context, inContext } from '../base/context.js';
import { InputError, reasonOf } from '../base/errors.js';
import type { Options } from '../lint/options.js';
import { ChartMonitor } from './chart-monitor.js';
import { codeActionOf, isAt } from './code-actions.js';
import { diagnosticOf } from './diagnostics.js';
import { chartOf, OpenFiles, pathOf } from './open-files.js';

/** The charts of an editor's open files. */
class OpenCharts {
  private readonly files = new OpenFiles();
  private readonly monitors = new Map<string, ChartMonitor>();
  /** By the address of each open document. */
  private readonly charts = new Map<string, string | undefined>();
  /** What the editor was last sent for each address. */
  private published = new Map<string, string>();
  takesVersions = false;

  constructor(
    private readonly connection: Connection,
    private readonly options: Options,
  ) {}

  changed(document: TextDocument, isSaved = false): void {
    const file = pathOf(document.uri);
    if (!file) return;
    const isEdit = !isSaved && this.charts.has(document.uri);
    const chart = chartOf(file);
    this.files.update(file, document);
    this.charts.set(document.uri, chart);
    if (chart && !this.monitors.has(chart))
      this.monitors.set(chart, new ChartMonitor(chart, this.options, this.files, () => this.publish()));
    this.refreshReaders(file, isEdit);
  }

  closed({ uri }: TextDocument): void {
    const file = pathOf(uri);
    if (!file) return;
    this.files.close(file);
    this.charts.delete(uri);
    const wanted = new Set(this.charts.values());
    for (const [chart, monitor] of this.monitors) if (!wanted.has(chart) && this.monitors.delete(chart)) monitor.stop();
    void this.publish();
    this.refreshReaders(file, false);
  }

  async codeActions({ textDocument, range, context: { only } }: CodeActionParams): Promise<CodeAction[]> {
    const file = pathOf(textDocument.uri);
    if (!file || (only && !only.includes(CodeActionKind.QuickFix))) return [];
    const monitor = [...this.monitors.values()].find(({ diagnostics }) => diagnostics.some((each) => isAt(file, range, each)));
    if (!monitor) return [];
    return (await monitor.mended())
      .filter((finding) => finding.edits?.length && isAt(file, range, diagnosticOf(finding, monitor.folder)))
      .map((finding) => codeActionOf(finding, monitor.folder, this.files, this.takesVersions));
  }

  stop(): void {
    for (const monitor of this.monitors.values()) monitor.stop();
  }

  private refreshReaders(file: string, isEdit: boolean): void {
    for (const monitor of this.monitors.values())
      if (monitor.reads(file)) monitor.refresh(isEdit).catch((error) => this.connection.console.error(reasonOf(error)));
  }

  /** Two charts may share a file, and the editor keeps only one list for it. */
  private async publish(): Promise<void> {
    const all = [...this.monitors.values()].flatMap(({ diagnostics }) => diagnostics);
    const byUri = groupBy(all, ({ file }) => this.files.uriOf(file));
    const before = this.published;
    this.published = new Map();
    const sending: Promise<void>[] = [];
    for (const uri of new Set([...before.keys(), ...byUri.keys(), ...this.charts.keys()])) {
      const diagnostics = uniqueBy(
        (byUri.get(uri) ?? []).map(({ diagnostic }) => diagnostic),
        (each) => JSON.stringify(each),
      );
      const open = this.charts.has(uri) ? this.files.documentAt(pathOf(uri) ?? '') : undefined;
      const sent = JSON.stringify([open?.version, diagnostics]);
      if (diagnostics.length || open) this.published.set(uri, sent);
      if (before.get(uri) !== sent) sending.push(this.connection.sendDiagnostics({ uri, version: open?.version, diagnostics }));
    }
    await Promise.all(sending);
  }
}

const NOT_FOR_EDITORS = [
  'fix',
  'diff',
  'updateBaseline',
  'changedSince',
  'newSince',
  'shard',
  'releases',
  'live',
  'resolve',
  'repo',
] as const;

/** Serves until the editor leaves. The protocol's library then ends the process. */
export function serveEditor(options: Options, input: Readable, output: Writable): Promise<never> {
  const refused =
    options.paths[0] ??
    NOT_FOR_EDITORS.find((name) => options[name])?.replace(/^|[A-Z]/g, (start) => (start ? `-${start.toLowerCase()}` : '--'));
  if (refused) throw new InputError(`--lsp checks the charts of the open files, and writes nothing. Drop ${refused}.`);
  const own = context();
  const connection = createConnection(input, output);
  const documents = new TextDocuments(TextDocument);
  const charts = new OpenCharts(connection, options);
  connection.onInitialize(({ capabilities }) => {
    charts.takesVersions = Boolean(capabilities.workspace?.workspaceEdit?.resourceOperations?.includes('create'));
    return {
      serverInfo: { name: 'helm lint-dns', version },
      capabilities: {
        textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
        codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
      },
    };
  });
  documents.onDidChangeContent(({ document }) => inContext(own, () => charts.changed(document)));
  documents.onDidSave(({ document }) => inContext(own, () => charts.changed(document, true)));
  documents.onDidClose(({ document }) => inContext(own, () => charts.closed(document)));
  connection.onCodeAction((request) => inContext(own, () => charts.codeActions(request)));
  connection.onShutdown(() => charts.stop());
  documents.listen(connection);
  connection.listen();
  return new Promise(() => {});
}
