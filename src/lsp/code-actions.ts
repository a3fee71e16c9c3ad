import { CodeActionKind, type CodeAction, type Range, type WorkspaceEdit } from 'vscode-languageserver/node';
import { groupBy } from '../base/collections.js';
import { absolute, kindOf, realPath } from '../base/paths.js';
import type { Finding, FindingEdit } from '../findings/finding.js';
import { diagnosticOf, rangeOf, type FileDiagnostic } from './diagnostics.js';
import type { OpenFiles } from './open-files.js';

/** By its lines, as the cursor is seldom on the very word. */
export const isAt = (file: string, { start, end }: Range, { file: own, diagnostic: { range } }: FileDiagnostic): boolean =>
  range.start.line <= end.line && range.end.line >= start.line && realPath(own) === realPath(file);

/** With versions where the editor takes them, so that it refuses an edit for text that has changed since. */
function workspaceEdit(edits: FindingEdit[], files: OpenFiles, takesVersions: boolean): WorkspaceEdit {
  const byFile = [...groupBy(edits, ({ file }) => absolute(file))].map(([file, own]) => ({
    isNew: !kindOf(file) && !files.documentAt(file),
    textDocument: { uri: files.uriOf(file), version: files.documentAt(file)?.version ?? null },
    edits: own.map((edit) => ({ range: rangeOf(edit), newText: edit.text })),
  }));
  if (!takesVersions) return { changes: Object.fromEntries(byFile.map(({ textDocument, edits }) => [textDocument.uri, edits])) };
  return {
    documentChanges: byFile.flatMap(({ isNew, ...change }) =>
      isNew ? [{ kind: 'create' as const, uri: change.textDocument.uri }, change] : [change],
    ),
  };
}

export function codeActionOf(finding: Finding, chart: string, files: OpenFiles, takesVersions: boolean): CodeAction {
  return {
    title: `Repair ${finding.rule} in line ${finding.line}`,
    kind: CodeActionKind.QuickFix,
    isPreferred: true,
    diagnostics: [diagnosticOf(finding, chart).diagnostic],
    edit: workspaceEdit(finding.edits ?? [], files, takesVersions),
  };
}
