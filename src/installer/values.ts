import { stringify } from 'yaml';
import { uniqueBy } from '../base/collections.js';
import { asMap, asText, formatPath, getIn, mapStrings, setIn, walk, type JsonMap, type Path } from '../base/json.js';
import { wordsIn } from '../base/secret-syntax.js';
import type { LoadedChart } from '../chart/chart.js';
import { checkChart, type Check } from '../check/check.js';
import type { Job } from '../check/job.js';
import { DEFAULT_DOMAIN } from '../cluster/resources.js';
import { passagesOf } from '../cluster/passages.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { Subject } from '../facts/subject.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { LocatedViolation } from '../findings/located.js';
import { outsideLists } from '../values/changes.js';
import { Confidential } from './confidential.js';
import { needing } from './naming.js';
import { keysOf, overridesFor, type Override } from './overrides.js';
import { withReasons } from './wrong-domains.js';

/** Helm reads YAML 1.1, in which `yes` and `on` need quotes. */
export const YAML_STYLE = { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;

/** One installation of a chart, and the domain of its cluster. */
export interface Moving {
  job: Job;
  loaded: LoadedChart;
  domain: string;
}

/** An installation with the values that move it. */
export interface Moved {
  values: JsonMap;
  job: Job;
  /** Of a render with those values. */
  check: Check;
  /** Those of the first check included. */
  renders: number;
  /** Why the value that would mend a wrong domain is not among them. */
  reasonFor: (left: LocatedViolation) => string | undefined;
}

function withValues(job: Job, values: JsonMap): Job {
  const file = { name: '(the printed values)', data: Buffer.from(JSON.stringify(values)), encoding: 'utf8' as const };
  return { ...job, settings: { ...job.settings, valuesFiles: [...job.settings.valuesFiles, file] } };
}

/** Helm replaces a list whole, so one with a changed item is restated. */
function valuesOf({ analysis, set }: RenderedChart, overrides: Override[]): JsonMap {
  const moved = overrides.reduce(
    (tree, { path, change }) => asMap(setIn(tree, path, change(asText(getIn(tree, path))))),
    set.world.values,
  );
  const values = overrides
    .map(({ path }) => outsideLists(path))
    .reduce<JsonMap>((tree, path) => asMap(setIn(tree, path, getIn(moved, path) ?? null)), {});
  return asMap(mapStrings(values, (text) => analysis.program.markers.restore(text)));
}

/** Why an override must not be printed. */
function refusalOf(override: Override, render: RenderedChart, confidential: Confidential, domain: string): string | undefined {
  const { path, repeatsValue, assumes } = override;
  const [key, whole] = [formatPath(path), outsideLists(path)];
  const { layers, world } = render.set;
  if (layers.some(({ isFlag, values }) => isFlag && getIn(values, whole) !== undefined))
    return `Give ${key} the domain ${domain} in your --set flag, which wins over any file.`;
  if (assumes?.length) return needing(`The value for ${key}`, assumes);
  const repeated = assumes ? override.change('') : repeatsValue || whole.length < path.length ? getIn(world.values, whole) : null;
  return wordsIn(repeated ?? null).some((text) => confidential.isIn(render.analysis.program.markers.restore(text)))
    ? `Give ${key} the domain ${domain} yourself: ${formatPath(whole)} holds a secret, so it is not printed.`
    : undefined;
}

/** The fields of a render, each with its text where that names either domain. */
function outlineOf({ renders: [render] }: Check, domain: string): string {
  return (render?.resources.manifests ?? [])
    .flatMap((manifest) => {
      const lines = [`${manifest.kind} ${manifest.name}`];
      walk(manifest.body, (_, path) => void lines.push(formatPath(path)));
      const texts = passagesOf(manifest).flatMap(({ text }) => text.replaceAll(domain, DEFAULT_DOMAIN).split('\n'));
      return [...lines, ...texts.filter((line) => line.includes(DEFAULT_DOMAIN))];
    })
    .join('\n');
}

/**
 * Finds the values that give the cluster's domain to these subjects of a check, and renders with them.
 * `isWanted` may leave out a key, which is given without what lies inside a list.
 */
export async function moveWithValues(
  { job, loaded, domain }: Moving,
  before: Check,
  subjects: Subject[],
  isWanted: (key: Path) => boolean = () => true,
): Promise<Moved> {
  const [render] = before.renders;
  const reasons = new Map<string, string | undefined>();
  const reasonFor: Moved['reasonFor'] = ({ subject }) =>
    keysOf(subject)
      .map((key) => reasons.get(formatPath(key)))
      .find(Boolean);
  let renders = before.report.renders;
  let moved = { values: {}, job, check: before };
  if (!render) return { ...moved, renders, reasonFor };
  const tryWith = async (overrides: Override[]): Promise<typeof moved> => {
    const values = valuesOf(render, overrides);
    const changed = withValues(job, values);
    const check = await checkChart(changed, loaded);
    renders += check.report.renders;
    return { values, job: changed, check };
  };

  const confidential = new Confidential(render, before.secrets);
  const wanted = overridesFor(render, subjects, domain).filter(({ path }) => isWanted(outsideLists(path)));
  for (const override of wanted) reasons.set(formatPath(override.path), refusalOf(override, render, confidential, domain));
  const allowed = wanted.filter(({ path }) => !reasons.get(formatPath(path)));
  const kept = allowed.filter(({ assumes }) => !assumes);
  if (kept.length) moved = await tryWith(kept);

  // To set an empty value may also switch something on, and its text is only predicted.
  for (const fallback of uniqueBy(
    allowed.filter(({ assumes }) => assumes),
    ({ path }) => formatPath(path),
  )) {
    const key = formatPath(fallback.path);
    const tried = await tryWith([...kept, fallback]);
    if (outlineOf(tried.check, domain) === outlineOf(moved.check, domain)) {
      kept.push(fallback);
      moved = tried;
    } else reasons.set(key, `To set ${key} changes more than the domain, so it is not printed. --print-patch prints a patch.`);
  }
  return { ...moved, renders, reasonFor };
}

/** Checks an installation, and moves all that values can: also what is only a note, or is ignored. */
export async function checkAndMove(moving: Moving): Promise<Moved> {
  const subjects: Subject[] = [];
  const before = await checkChart(moving.job, moving.loaded, (subject) => {
    const { kind, facts } = subject;
    if (kind === 'domain' && facts.use === 'lookup' && !facts.isClusterDomain) subjects.push(subject);
  });
  return moveWithValues(moving, before, subjects);
}

/** `--print-values`: a values file, and the report of a render with it. */
export async function chartValues(moving: Moving): Promise<{ text: string; report: ChartReport }> {
  const { values, check, renders, reasonFor } = await checkAndMove(moving);
  const report = { ...withReasons(check, reasonFor), renders };
  return { text: report.status === 'failed' ? '' : stringify(values, YAML_STYLE), report };
}
