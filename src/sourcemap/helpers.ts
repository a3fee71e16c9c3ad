import { remember, uniqueBy } from '../base/collections.js';
import { textOf, type Position } from '../base/text-file.js';
import { lineEnd, lineStart } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { Manifest } from '../cluster/manifest.js';
import type { Resources } from '../cluster/resources.js';
import { childrenOf, constantText, eachExpr, type Expr, type Site, type Source } from '../template/expression.js';
import { FORMAT_VERB } from '../template/functions.js';
import type { Predictor } from '../template/predict.js';
import type { Stroke } from '../template/sketch.js';
import { writtenServices } from './hidden-services.js';
import type { TemplateMap } from './template-map.js';

const DEFINE = /\{\{-?\s*define\s+"([^"]+)"/g;
const MIN_LITERAL = 3;

const defines = new WeakMap<Source, RegExpExecArray[]>();

/** The helper that is defined last above a site. */
const helperAt = ({ source, start }: Site): string | undefined =>
  remember(defines, source, () => [...source.text.matchAll(DEFINE)]).findLast(({ index }) => index < start)?.[1];

const written = (sourceMap: TemplateMap, field: FieldRef): Stroke[] =>
  sourceMap.locate(field).strokes.filter(({ text }) => text.trim());

function isOwn({ program }: TemplateMap, { source }: Site, chart: unknown): boolean {
  const file = program.files.get(source.file ?? '');
  return file !== undefined && program.owners.get(file) === chart;
}

/** The innermost helper of the resource's own chart that writes all of the text. */
export function helperOf(sourceMap: TemplateMap, field: FieldRef): string | undefined {
  const [first, ...others] = written(sourceMap, field);
  const chart = sourceMap.entryOf(field.manifest)?.instance.chart;
  const site = first?.trail
    .slice(1)
    .findLast((each) => isOwn(sourceMap, each, chart) && others.every(({ trail }) => trail.includes(each)));
  return site && helperAt(site);
}

/** Without the arms that this render does not take, and without the tests. */
const takenChildren =
  (predictor: Predictor) =>
  (expr: Expr): readonly Expr[] => {
    if (expr.kind !== 'choice') return childrenOf(expr);
    const truth = predictor.truth(expr.test);
    return truth === undefined ? [expr.yes, expr.no] : [truth ? expr.yes : expr.no];
  };

/** The sites on the way to a stroke, and those inside a result that the sketch could not take apart. */
function sitesOf({ trail, result }: Stroke, predictor: Predictor): Site[] {
  const sites = [...trail];
  eachExpr(result ? [result] : [], (expr) => expr.kind === 'print' && sites.push(expr.site), takenChildren(predictor));
  return sites;
}

const namers = new WeakMap<TemplateMap, Set<string>>();

function helpersNaming(sourceMap: TemplateMap, manifest: Manifest): string[] {
  const [key, ...name] = sourceMap.locate({ manifest, path: ['metadata', 'name'] }).strokes;
  // A helper that writes the whole resource names nothing.
  return name
    .flatMap((stroke) => sitesOf(stroke, sourceMap.predictor).slice(key?.trail.length))
    .flatMap((site) => helperAt(site) ?? []);
}

/** The helpers that give a Service or a workload its name. A reference that calls the wrong one is mended at the call. */
function namingHelpers(sourceMap: TemplateMap, resources: Resources): Set<string> {
  return remember(namers, sourceMap, () => {
    const named = [...resources.ofKind('Service'), ...resources.pods.map(({ manifest }) => manifest)];
    const switchedOff = [...writtenServices(sourceMap.program, sourceMap.predictor).values()].filter(({ unmet }) => unmet.length);
    return new Set([
      ...uniqueBy(named, ({ source, kind }) => `${source} ${kind}`).flatMap((manifest) => helpersNaming(sourceMap, manifest)),
      ...switchedOff
        .flatMap(({ naming }) => naming.flatMap((stroke) => sitesOf(stroke, sourceMap.predictor).slice(1)))
        .flatMap((site) => helperAt(site) ?? []),
    ]);
  });
}

export function isBuiltOnRelease(sourceMap: TemplateMap, resources: Resources, field: FieldRef, service: string): boolean {
  // A longer text may read the release's name for another of its words.
  const mayHoldIt = service.includes(sourceMap.set.world.releaseName);
  const strokes = written(sourceMap, field).filter(({ text }) => service.includes(text) || (mayHoldIt && text.includes(service)));
  let readsName = false;
  eachExpr(
    strokes.flatMap(({ result }) => result ?? []),
    (expr) => (readsName ||= expr.kind === 'builtin' && expr.path === 'Release.Name'),
    takenChildren(sourceMap.predictor),
  );
  const isNaming = (site: Site): boolean => namingHelpers(sourceMap, resources).has(helperAt(site) ?? '');
  return readsName || strokes.some((stroke) => sitesOf(stroke, sourceMap.predictor).slice(1).some(isNaming));
}

/** The string in an expression that spells most of the name. */
function literalIn(result: Expr, name: string, predictor: Predictor, isUsable: (site: Site) => boolean): Site | undefined {
  let best: { site?: Site; length: number } = { length: MIN_LITERAL - 1 };
  const consider = (expr: Expr): void => {
    const site = expr.kind === 'constant' ? expr.site : undefined;
    const pieces = (constantText(expr) ?? '').split(FORMAT_VERB).flatMap((piece) => piece.match(/[\w.-]+/g) ?? []);
    const length = Math.max(0, ...pieces.filter((piece) => name.includes(piece)).map((piece) => piece.length));
    if (site?.operand && length > best.length && isUsable(site)) best = { site, length };
  };
  eachExpr([result], consider, takenChildren(predictor));
  return best.site;
}

const lineOf = ({ file, offset }: Position): string => `${file.name} ${lineStart(textOf(file), offset)}`;

const lastWordAt = ({ source, start, end }: Site): number => source.text.slice(start, end).search(/(?<![\w.-])[\w.-]*$/);

/** Without the key of a whole field. Of a loop, the sketch has only the first turn, which then stands for the others. */
function strokesOfName(sourceMap: TemplateMap, field: FieldRef): Stroke[] {
  const all = written(sourceMap, field);
  if (field.text === undefined) return all.length > 1 ? all.slice(1).filter(({ text }) => /\w/.test(text)) : all;
  const withoutNumbers = (text: string): string => text.replace(/\d+/g, '0');
  const strokes = isUntraced(sourceMap, field) ? sourceMap.takenOutline(field.manifest).strokesOf(field.manifest) : [];
  const firstTurn = strokes.find(({ text, result }) => result && withoutNumbers(text).includes(withoutNumbers(field.text ?? '')));
  return firstTurn ? [firstTurn] : all;
}

/** Whether a template writes the resource, and another chart's helper only shapes what that template gives it. */
function isPassedToOtherChart(sourceMap: TemplateMap, { manifest }: FieldRef, { file }: Position): boolean {
  const { owners } = sourceMap.program;
  const chart = sourceMap.entryOf(manifest)?.instance.chart;
  return owners.get(file) !== chart && owners.get(sourceMap.locate({ manifest, path: ['kind'] }).position.file) === chart;
}

/** Whether its own text is in no stroke, as in the later turns of a loop. */
export const isUntraced = (sourceMap: TemplateMap, field: FieldRef): boolean =>
  field.text !== undefined &&
  !written(sourceMap, field)
    .map(({ text }) => sourceMap.program.markers.restore(text))
    .join('')
    .includes(field.text);

/** Where a broken reference is to be mended, if that is in a helper, and the lines that lead there. */
export function lineToChange(
  sourceMap: TemplateMap,
  resources: Resources,
  field: FieldRef,
): { position: Position; callers: Position[] } | undefined {
  const { position: assembled, origin, isApproximate } = sourceMap.locate(field);
  const strokes = strokesOfName(sourceMap, field);
  const [lead] = strokes;
  if (origin !== 'template' || isApproximate || !lead) return undefined;
  const chart = sourceMap.entryOf(field.manifest)?.instance.chart;
  const naming = new Set([...namingHelpers(sourceMap, resources), ...helpersNaming(sourceMap, field.manifest)]);
  const isUsable = (site: Site): boolean => isOwn(sourceMap, site, chart) && !naming.has(helperAt(site) ?? '');
  const lineAt = (site: Site, start = site.start): Position | undefined =>
    sourceMap.positionOf(site, start, site.source.text.slice(start, lineEnd(site.source.text, start)).trimEnd().length);

  const { trail } = lead;
  const parting = trail.findIndex((site, depth) => strokes.some((other) => other.trail[depth] !== site));
  const isJoinedAbove = strokes.some((other) => other.trail.length === parting);
  const reach = parting < 0 ? trail.length : parting + Number(!isJoinedAbove);
  const barred = trail.findIndex((site, depth) => depth > 0 && !isUsable(site));
  const way = trail.slice(0, barred < 0 ? reach : Math.min(reach, barred));
  const result = strokes.length === 1 && way.length === trail.length ? lead.result : undefined;
  const literal = result && literalIn(result, field.text ?? lead.text, sourceMap.predictor, isUsable);
  // A run of the template's own text starts lines above the name, and the trace knows where in it the name is.
  const run = lead.verbatim && way.length === trail.length ? trail.at(-1) : undefined;
  const lines = [...way.slice(0, run ? -1 : undefined), ...(literal ? [literal] : [])].flatMap((site) => lineAt(site) ?? []);
  const isDeeper = lines.some((line) => lineOf(line) === lineOf(assembled));
  // Unless the name goes on past the run and ends the helper: then the trace has stopped at the call.
  const inRun = run && strokes.length > 1 ? lineAt(run, run.start + lastWordAt(run)) : undefined;
  const deepest = isDeeper ? (run ? inRun : lines.at(-1)) : undefined;
  const ownCall = isPassedToOtherChart(sourceMap, field, assembled) ? lines.at(-1) : undefined;
  const position = ownCall ?? (deepest && lineOf(deepest) !== lineOf(assembled) ? deepest : assembled);
  const callers = uniqueBy([...lines, assembled], lineOf).filter((line) => lineOf(line) !== lineOf(position));
  return callers.length ? { position, callers } : undefined;
}
