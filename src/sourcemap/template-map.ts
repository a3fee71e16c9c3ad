import { remember } from '../base/collections.js';
import { asText, getIn, lastKey, walk, type Path } from '../base/json.js';
import { textOf, type Position } from '../base/text-file.js';
import { escapeRegExp, lineEnd } from '../base/text.js';
import type { Entry, Program } from '../chart/program.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { Manifest } from '../cluster/manifest.js';
import { DEFAULT_DOMAIN } from '../cluster/resources.js';
import { call, constant, keysIn, valueAt, type Expr, type Site } from '../template/expression.js';
import { MISCOUNT, miscountedFormat } from '../template/miscounted.js';
import { Predictor, type Guard } from '../template/predict.js';
import { RouteFinder } from '../template/routes.js';
import { sketch, type Stroke } from '../template/sketch.js';
import type { ValuesSet } from '../values/values-set.js';
import { keyPattern, type Found } from './key-search.js';
import { Outline, type Placed } from './outline.js';
import type { SourceLine, SourceMap } from './source-map.js';
import { originOfValue, positionInValue } from './value-positions.js';

/** The line to edit for a field in the output. */
export interface Trace extends SourceLine {
  /** Whose text it is. A template in the default values counts as `values-template`. */
  origin: 'template' | 'values-template' | 'values' | 'user' | 'exploring';
  /** The value that holds it. */
  key?: Path;
  /** The strokes that write it. */
  strokes: Stroke[];
  /** What must hold for a render to write the same. */
  guards: Guard[];
}

const ONLY_PARAMETER = /^\{\{-?\s*\$?\.(\w+)\s*(?:\|[^{}]*)?-?\}\}["']?\s*$/;

/** A value from `--set` or from exploring has no position. */
type FromValue = Pick<Trace, 'origin' | 'key'> & { position?: Position };

/** Follows fields in one render back through the templates. */
export class TemplateMap implements SourceMap {
  readonly predictor: Predictor;
  private readonly outlines = new Map<string, Outline>();
  private readonly traces = new WeakMap<FieldRef, Trace>();

  constructor(
    readonly program: Program,
    readonly set: ValuesSet,
  ) {
    this.predictor = new Predictor(set.world);
  }

  entryOf({ source }: Manifest): Entry | undefined {
    return this.program.entries.get(source);
  }

  outline(manifest: Manifest, showsUntaken?: (arm: Expr) => boolean): Outline {
    const entry = this.entryOf(manifest);
    return new Outline(entry ? sketch(entry.output, this.predictor, showsUntaken) : [], (text) =>
      this.program.markers.restore(text),
    );
  }

  locate(field: FieldRef): Trace {
    const outline = this.takenOutline(field.manifest);
    return remember(this.traces, field, () => this.trace(field, outline, outline.find(field)));
  }

  /** Where release 0.1.0 may have pointed for the field. */
  formerPositions(field: FieldRef): Position[] {
    const outline = this.takenOutline(field.manifest);
    const found = outline.findAsFirstReleased(field);
    const covering = outline.strokesIn(found);
    const inHelper = this.traceParameter(covering, found) && this.traceTemplate(covering, covering.slice(0, 1), found);
    const firstSpelling = outline.findAsFirstReleased({ ...field, earlierInField: 0, earlierInManifest: 0 });
    const spelled = field.earlierInManifest ? [this.trace(field, outline, firstSpelling).position] : [];
    return [
      this.trace(field, outline, found).position,
      ...spelled,
      ...(inHelper ? [inHelper.position] : []),
      this.fileStart(field.manifest),
    ];
  }

  private trace(field: FieldRef, outline: Outline, found: Found): Trace {
    const covering = outline.strokesIn(found);
    const strokes = covering.map(({ stroke }) => stroke);
    const guards = strokes.flatMap((stroke) => this.guardsOf(stroke));
    const fromValue = (found.match !== 'text' && this.searchValues(field)) || this.traceValue(field, outline, found);
    if (fromValue?.position) return { ...fromValue, position: fromValue.position, strokes, guards };
    // One character more on each side leads out of a helper that only supplies the name.
    const assembled =
      found.match === 'text' ? outline.strokesIn({ start: found.start - 1, end: found.end + 1 }) : covering.slice(0, 1);
    const written = this.traceParameter(covering, found) ?? this.traceTemplate(covering, assembled, found);
    const isLost = !written || (found.match === 'nearby' && getIn(field.manifest.body, field.path) !== undefined);
    const inFile = isLost ? this.searchFile(field) : undefined;
    const closest = inFile ?? written?.position ?? this.fileStart(field.manifest);
    const position = this.traceMiscount(field, closest) ?? closest;
    return { origin: 'template', ...written, ...fromValue, position, strokes, guards, isApproximate: isLost && !inFile };
  }

  /** What must hold for a render to give the resource the same name. */
  nameGuards(manifest: Manifest): Guard[] {
    const outline = this.takenOutline(manifest);
    const { start } = outline.find({ manifest, path: ['metadata', 'name'] });
    const guards = new Set(outline.strokesToLineEnd(start).flatMap((stroke) => this.guardsOf(stroke)));
    // A condition that we cannot predict still comes out the same while the values that it reads do.
    return [...guards].flatMap((guard) =>
      this.predictor.truth(guard.test) === undefined ? keysIn(guard.test).flatMap(({ path }) => this.pin(path)) : [guard],
    );
  }

  /** Where a site lies, in a template file or inside a templated default. */
  positionOf({ source }: Site, offset: number, length: number): Position | undefined {
    const clipped = Math.min(length, lineEnd(source.text, offset) - offset);
    const file = source.file === undefined ? undefined : this.program.files.get(source.file);
    if (file) return { file, offset, length: clipped };
    const key = source.key && originOfValue(this.program, this.set, source.key)?.position;
    return key && positionInValue(key, this.program.markers.restore(source.text), offset, clipped);
  }

  takenOutline(manifest: Manifest): Outline {
    return remember(this.outlines, manifest.source, () => this.outline(manifest));
  }

  private guardsOf({ guards, key, result, text }: Stroke): Guard[] {
    if (result) return [...guards, { test: call('eq', call('print', result), constant(text)), holds: true }];
    return [...guards, ...(key ? this.pin(key) : [])];
  }

  /** That a scalar value stays as it is in this render. */
  private pin(key: Path): Guard[] {
    const value = getIn(this.set.world.values, key);
    const isScalar = value !== undefined && typeof value !== 'object';
    return isScalar ? [{ test: call('eq', valueAt(this.program.keys.at(key)), constant(value)), holds: true }] : [];
  }

  /** For a name that went through functions that we cannot follow: the value that holds it word for word. */
  private searchValues({ text }: FieldRef): FromValue | undefined {
    if (!text || text === DEFAULT_DOMAIN) return undefined;
    const pattern = new RegExp(`(?<![\\w.-])${escapeRegExp(text)}(?![\\w.-])`);
    let found: FromValue | undefined;
    walk(this.set.world.values, (leaf, path) => {
      const value = !found && typeof leaf === 'string' ? this.program.markers.restore(leaf) : '';
      const index = value.search(pattern);
      if (index >= 0) found = this.fromValue([...path], value, index, text.length);
    });
    return found;
  }

  private fromValue(key: Path, value: string, index: number, length: number): FromValue | undefined {
    const origin = originOfValue(this.program, this.set, key);
    const position =
      origin?.position && value && index >= 0 ? positionInValue(origin.position, value, index, length) : origin?.position;
    return origin && { position, key, origin: origin.setBy === 'chart' ? 'values' : origin.setBy };
  }

  /** The value that supplies the text, or a field's whole string. A switch is left at the template, where the mending is. */
  private traceValue(field: FieldRef, outline: Outline, found: Found): FromValue | undefined {
    const start = found.match === 'text' ? found.start : found.valueAt;
    if (start === undefined || found.match === 'nearby') return undefined;
    const content = getIn(field.manifest.body, field.path);
    const keyStroke = outline
      .strokesIn({ start: found.start, end: found.start + 1 })
      .find(({ stroke }) => stroke.key && stroke.text);
    const placed =
      keyStroke ??
      (found.match === 'field' && typeof content === 'string'
        ? outline.strokesIn({ start, end: start + 1 }).find(({ stroke }) => stroke.text)
        : undefined);
    const key = placed?.stroke.key;
    if (!placed || !key) return undefined;
    const value = this.program.markers.restore(asText(getIn(this.set.world.values, key)));
    const isWhole =
      found.match === 'text'
        ? placed.start + placed.stroke.text.length >= found.end
        : keyStroke || value === this.program.markers.restore(asText(content));
    const index = found.start - placed.start - (placed.stroke.text.length - value.length);
    return isWhole ? this.fromValue(key, value, index, found.end - found.start) : undefined;
  }

  /** A helper's line that only prints a parameter is the same for all callers, so the line to change is the call that names it. */
  private traceParameter(covering: Placed[], { match, valueAt }: Found): Pick<Trace, 'position' | 'origin'> | undefined {
    const [lead] = covering;
    const site = match === 'field' && lead?.stroke.verbatim ? lead.stroke.trail.at(-1) : undefined;
    if (!lead || !site || valueAt === undefined) return undefined;
    const offset = site.start + valueAt - lead.start;
    const [, parameter] = ONLY_PARAMETER.exec(site.source.text.slice(offset, lineEnd(site.source.text, offset))) ?? [];
    for (const caller of parameter ? lead.stroke.trail.slice(0, -1).reverse() : []) {
      const at = caller.source.text.slice(caller.start, caller.end).indexOf(`"${parameter}"`);
      const position =
        at >= 0 && caller.source.file ? this.positionOf(caller, caller.start + at, caller.end - caller.start - at) : undefined;
      if (position) return { position, origin: 'template' };
    }
    return undefined;
  }

  /** The deepest site that the strokes around the text do not all share: the line on which it is put together. */
  private traceTemplate(
    covering: Placed[],
    around: Placed[],
    found: Found,
  ): Pick<Trace, 'position' | 'origin' | 'key'> | undefined {
    const lead = covering.find(({ stroke }) => stroke.text) ?? covering[0];
    if (!lead) return undefined;
    const { trail, verbatim } = lead.stroke;
    const isSelfContained = covering.length === 1 && verbatim;
    const parting = isSelfContained
      ? -1
      : trail.findIndex((site, depth) => around.some(({ stroke }) => stroke.trail[depth] !== site));
    // An action that writes a part of the text itself, as `printf` does, is where it is put together.
    const isJoinedAbove = parting > 0 && covering.some(({ stroke }) => stroke.text && stroke.trail.length === parting);
    for (let depth = parting < 0 ? trail.length - 1 : parting - Number(isJoinedAbove); depth >= 0; depth--) {
      const site = trail[depth];
      if (!site) continue;
      const isText = verbatim && depth === trail.length - 1;
      const offset = site.start + (isText ? Math.max(0, found.start - lead.start) : 0);
      const length =
        isSelfContained && found.match === 'text'
          ? found.end - found.start
          : site.source.text.slice(offset, lineEnd(site.source.text, offset)).trimEnd().length;
      const position = this.positionOf(site, offset, length);
      if (position) return { position, origin: site.source.key ? 'values-template' : 'template', key: site.source.key };
    }
    return undefined;
  }

  /** A name that `printf` garbled is mended at its format, which may be far from where the name is written. */
  private traceMiscount({ manifest, text = '' }: FieldRef, written: Position): Position | undefined {
    const entry = MISCOUNT.test(text) ? this.entryOf(manifest) : undefined;
    if (!entry) return undefined;
    const formats = new RouteFinder((expr) => miscountedFormat(expr) !== undefined, 'emitted')
      .from(entry.output)
      .flatMap(({ target, guards }) => {
        const site = this.predictor.allows(guards) !== false && miscountedFormat(target);
        return (site && this.positionOf(site, site.start, site.end - site.start)) || [];
      });
    const lineOf = ({ file, offset }: Position): number => lineEnd(textOf(file), offset);
    return formats.find((format) => format.file === written.file && lineOf(format) === lineOf(written)) ?? formats[0];
  }

  /** For a field in a branch that we wrongly took to be dead: the only line of its template that writes the key. */
  private searchFile({ manifest, path }: FieldRef): Position | undefined {
    const file = this.entryOf(manifest)?.file;
    const text = file ? textOf(file) : '';
    const [only, other] = text.matchAll(keyPattern(lastKey(path)));
    return file && only && !other
      ? { file, offset: only.index, length: text.slice(only.index, lineEnd(text, only.index)).trimEnd().length }
      : undefined;
  }

  private fileStart(manifest: Manifest): Position {
    const file = this.entryOf(manifest)?.file ?? this.program.loaded.top.files.get('Chart.yaml');
    if (!file) throw new Error('A loaded chart has a Chart.yaml');
    return { file, offset: 0, length: 0 };
  }
}
