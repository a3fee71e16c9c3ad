import { groupBy, remember, uniqueBy } from '../base/collections.js';
import { asText, getIn, type Path } from '../base/json.js';
import { textOf, type Position, type TextFile } from '../base/text-file.js';
import { lineEnd, lineStart } from '../base/text.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import { podsIn } from '../cluster/pod-specs.js';
import type { Resources } from '../cluster/resources.js';
import type { Config } from '../config/config-file.js';
import { ignoreEntriesFor } from '../config/ignore-entries.js';
import { isFieldRef } from '../facts/subject.js';
import type { SourceMap } from '../sourcemap/source-map.js';
import { callersOf } from './fingerprints.js';
import type { LocatedViolation } from './located.js';

const ANNOTATION = 'lint-dns/ignore';
const WORD = 'lint-dns-ignore';
const COMMENT = new RegExp(String.raw`(\{\{-?\s*/\*\s*|#[ \t]*)${WORD}\b[ \t]*((?:[a-z0-9-]+[ \t]*,[ \t]*)*[a-z0-9-]*)`, 'g');

/** One rule named in one comment or annotation. */
export interface Ignore {
  rule: string;
  position: Position;
}

interface Comment extends Ignore {
  /** Where the line that it applies to starts. */
  target: number;
}

function commentsIn(file: TextFile): Comment[] {
  if (!file.data.includes(WORD)) return [];
  const text = textOf(file);
  const found = [...text.matchAll(COMMENT)].map(({ 0: whole, 1: opener = '', 2: rules = '', index }) => {
    const close = opener.startsWith('#')
      ? lineEnd(text, index)
      : text.indexOf('}}', Math.max(text.indexOf('*/', index), index)) + 2;
    const end = lineEnd(text, Math.max(close, index));
    const isAlone = !text.slice(lineStart(text, index), index).trim() && !text.slice(close, end).trim();
    return {
      start: lineStart(text, index),
      next: end + 1,
      isAlone,
      rules: rules.split(/[\s,]+/),
      position: { file, offset: index + opener.length, length: whole.length - opener.length },
    };
  });
  // Comments that stand one above the other all apply to the line below the last.
  const targets = new Map<number, number>();
  for (const { start, next, isAlone } of found.toReversed()) if (isAlone) targets.set(start, targets.get(next) ?? next);
  return found.flatMap((comment) =>
    comment.rules.map((rule) => ({
      rule,
      position: comment.position,
      target: (comment.isAlone ? targets.get(comment.start) : undefined) ?? comment.start,
    })),
  );
}

/** The annotation on the resource, or on a pod template in it. */
function annotationsOf(manifest: Manifest): { rule: string; path: Path }[] {
  const holders: Path[] = [[], ...podsIn(manifest).flatMap(({ path }) => (path.length > 1 ? [path.slice(0, -1)] : []))];
  return holders.flatMap((holder) => {
    const path = [...holder, 'metadata', 'annotations', ANNOTATION];
    return (
      asText(getIn(manifest.body, path))
        .replace(/:.*/s, '')
        .match(/[^\s,]+/g) ?? []
    ).map((rule) => ({ rule, path }));
  });
}

/** Applies the ignores of one chart, and remembers which of them matched. */
export class Ignores {
  readonly usedEntries = new Set<number>();
  private readonly comments = new Map<TextFile, Comment[]>();
  private readonly byLine = new Map<TextFile, Map<number, Comment[]>>();
  private readonly usedComments = new Set<Comment>();
  private readonly usedAnnotations = new Set<string>();

  constructor(readonly config: Config) {}

  covers(violation: LocatedViolation): boolean {
    const { rule, position, field, subject } = violation;
    const places = [position, ...callersOf(violation)];
    const comments = places.flatMap((place) => this.commentsAt(place)).filter((comment) => comment.rule === rule.id);
    const manifests = [field, isFieldRef(subject.anchor) ? subject.anchor : undefined].flatMap((place) => place?.manifest ?? []);
    const annotated = manifests.filter((manifest) => annotationsOf(manifest).some((annotation) => annotation.rule === rule.id));
    const resources = manifests.flatMap((manifest) => [resourceName(manifest), manifest.name]);
    const entries = ignoreEntriesFor(this.config, { rule: rule.id, files: places.map(({ file }) => file.name), resources });
    for (const comment of comments) this.usedComments.add(comment);
    for (const { source } of annotated) this.usedAnnotations.add(`${source} ${rule.id}`);
    for (const index of entries) this.usedEntries.add(index);
    return comments.length + annotated.length + entries.length > 0;
  }

  /** The comments in `files`, and the annotations that they render, which matched nothing. */
  unused(files: TextFile[], checked: { resources: Resources; sourceMap: SourceMap }[]): Ignore[] {
    const annotations = checked.flatMap(({ resources: { manifests }, sourceMap }) =>
      manifests.flatMap((manifest) =>
        annotationsOf(manifest)
          .filter(({ rule }) => !this.usedAnnotations.has(`${manifest.source} ${rule}`))
          .map(({ rule, path }) => ({ rule, position: sourceMap.locate({ manifest, path }).position })),
      ),
    );
    const comments = files.flatMap((file) => this.commentsIn(file)).filter((comment) => !this.usedComments.has(comment));
    const own = new Set(files);
    return uniqueBy(
      [...comments, ...annotations.filter(({ position }) => own.has(position.file))],
      ({ rule, position }) => `${rule} ${position.file.name} ${position.offset}`,
    );
  }

  private commentsIn(file: TextFile): Comment[] {
    return remember(this.comments, file, () => commentsIn(file));
  }

  private commentsAt(position: Position): Comment[] {
    const { file } = position;
    const all = this.commentsIn(file);
    // A finding about a whole file has no line of its own to put a comment on.
    if (!all.length || !position.length) return all;
    const byLine = remember(this.byLine, file, () => groupBy(all, ({ target }) => target));
    return byLine.get(lineStart(textOf(file), position.offset)) ?? [];
  }
}
