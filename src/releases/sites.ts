import { lazy, remember } from '../base/collections.js';
import { getIn, lastKey, startsWith, type Json, type Path } from '../base/json.js';
import { textOf, type Position, type TextFile } from '../base/text-file.js';
import { lineEnd } from '../base/text.js';
import { outlineFile, type YamlNode, type YamlReader } from '../base/yaml.js';

/** Where a value is written. */
export interface ValueSite {
  file: TextFile;
  /** Of its key, or of the item in a list. */
  offset: number;
  /** The value's own text, without the header of a block scalar. */
  start: number;
  end: number;
  /** What was substituted into that text. */
  variables?: Variable[];
}

export interface Variable {
  name: string;
  value: string;
  site: () => ValueSite;
}

/** From a field of a finished value to the site that decides it, or else to the nearest one above. */
export type SiteTrace = (path: Path) => ValueSite;

/** A node of a YAML document. Only a scalar has a text. */
export interface OutlineEntry {
  path: Path;
  site: ValueSite;
  text?: string;
}

const MAX_ENTRIES = 200_000;
const PLACEHOLDER = /\$\{[^}]*\}+|\{\{.*?\}\}/s;

export const wholeFile = (file: TextFile): ValueSite => ({ file, offset: 0, start: 0, end: textOf(file).length });

const outlines = new WeakMap<YamlNode[], Map<TextFile, OutlineEntry[][]>>();

/** The nodes of each YAML document in the site's text. An alias stands for its anchor, where the text to edit is. */
export function outlineOf({ file, start, end }: ValueSite, reader?: YamlReader): OutlineEntry[][] {
  const roots = outlineFile(file, reader, start, end);
  const known = remember(outlines, roots, () => new Map<TextFile, OutlineEntry[][]>());
  return remember(known, file, () => roots.map((root) => entriesOf(root, file, start)));
}

function entriesOf(root: YamlNode, file: TextFile, shift: number): OutlineEntry[] {
  const entries: OutlineEntry[] = [];
  const visit = ({ value, start, valueStart, valueEnd, children }: YamlNode, path: Path): void => {
    if (entries.length > MAX_ENTRIES) return;
    const site = { file, offset: shift + start, start: shift + valueStart, end: shift + valueEnd };
    entries.push({ path, site, text: children ? undefined : String(value ?? '') });
    for (const [step, child] of children ?? []) visit(child, [...path, step]);
  };
  visit(root, []);
  return entries;
}

/** The entries at and below `prefix`, with `to` in its place. */
export function moved(entries: OutlineEntry[], prefix: Path, to: Path = []): OutlineEntry[] {
  return entries
    .filter(({ path }) => startsWith(path, prefix))
    .map((entry) => ({ ...entry, path: [...to, ...entry.path.slice(prefix.length)] }));
}

/** Whether `written` gives `value`, with anything in place of its variables. */
function canGive(written: string, value: string): boolean {
  const pieces = written.split(PLACEHOLDER);
  if (pieces.length === 1) return written === value;
  let at = 0;
  return pieces.every((piece) => {
    const found = value.indexOf(piece, at);
    at = found + piece.length;
    return found >= 0;
  });
}

/** How many of their last keys two paths share. Patches shift lists, so an index only breaks a tie. */
function likeness(a: Path, b: Path): number {
  const [left = [], right = []] = [a, b].map((path) => path.filter((step) => typeof step === 'string').reverse());
  const differing = left.findIndex((key, index) => key !== right[index]);
  return (differing < 0 ? left.length : differing) * 2 + Number(a.length === b.length && startsWith(a, b));
}

/**
 * Traces a value that was put together from `own`, its first text, and `overlays` such as patches, the last of which wins.
 * Kustomize and Helmfile do not say where a field came from, so it is recognised by its key and its content.
 */
export function traceIn(
  value: Json,
  fallback: () => ValueSite,
  own: () => OutlineEntry[],
  overlays: () => OutlineEntry[] = () => [],
): SiteTrace {
  const [first, later] = [lazy(own), lazy(overlays)];
  return (path) => {
    const leaf = getIn(value, path);
    let best: { site: ValueSite; score: number } | undefined;
    for (const { path: at, site, text } of typeof leaf === 'string' ? [...first(), ...later()] : []) {
      if (text === undefined || lastKey(at) !== lastKey(path) || !canGive(text, leaf as string)) continue;
      const score = likeness(at, path);
      if (!best || score >= best.score) best = { site, score };
    }
    if (best) return best.site;
    const patched = path.length > 1 ? later().filter((entry) => entry.path.length === path.length) : [];
    const nearest = [...patched, ...first()]
      .filter((entry) => startsWith(path, entry.path))
      .sort((a, b) => a.path.length - b.path.length);
    return nearest.at(-1)?.site ?? fallback();
  };
}

/** Traces `value`, which was read from the YAML in a file or in a string. */
export function traceText(value: Json, site: () => ValueSite): SiteTrace {
  const trace = traceIn(value, site, () => outlineOf(site()).flatMap((entries) => entries.filter(({ path }) => path.length)));
  return (path) => ({ ...trace(path), variables: site().variables });
}

export const below =
  (trace: SiteTrace, ...prefix: Path): SiteTrace =>
  (path) =>
    trace([...prefix, ...path]);

export const withVariables =
  (trace: SiteTrace, variables: Variable[]): SiteTrace =>
  (path) => {
    const site = trace(path);
    return { ...site, variables: [...variables, ...(site.variables ?? [])] };
  };

/** Where a site has `text` for the time after `skipped` others, or where the variable that brings it is set; else its key's line. */
export function spanOf(site: ValueSite, text = '', skipped = 0): Position {
  const { file, offset, start, end, variables = [] } = site;
  const written = textOf(file).slice(start, end);
  const pieces = text ? written.split(text) : [];
  if (pieces.length > 1)
    return {
      file,
      offset: start + pieces.slice(0, Math.min(skipped + 1, pieces.length - 1)).join(text).length,
      length: text.length,
    };
  const uses = [...written.matchAll(new RegExp(PLACEHOLDER, 'gs'))].flatMap(([use]) => use.split(/[^\w-]+/));
  const source = text && variables.find(({ name, value }) => value.includes(text) && uses.includes(name));
  if (source) return spanOf(source.site(), text);
  const line = textOf(file).slice(offset, lineEnd(textOf(file), offset));
  return { file, offset, length: line.replace(/\s+#.*|\s+$/s, '').length };
}
