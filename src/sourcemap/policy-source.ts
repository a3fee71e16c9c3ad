import { remember } from '../base/collections.js';
import { formatPath, getIn, isMap, lastKey, type Path } from '../base/json.js';
import type { Manifest } from '../cluster/manifest.js';
import type { Pod } from '../cluster/pod-specs.js';
import { constantText, keysIn, type Expr } from '../template/expression.js';
import { keysTestedBy } from '../template/predict.js';
import { RouteFinder } from '../template/routes.js';
import type { Stroke } from '../template/sketch.js';
import { assignmentsIn } from '../values/changes.js';
import type { Outline } from './outline.js';
import type { TemplateMap } from './template-map.js';

const POLICY_KEY = /(?:^|[\s{,"])dnsPolicy"?(?::[ \t]*["']?(\w*)|$)/;
const FREE_FORM = /^(?:(?:extra|additional|custom)(?:Pod)?Spec\w*|pod(?:Spec|Template)\w*|specOverrides?)$/i;

const namesPolicy = (path: Path): boolean => /dns_?policy/i.test(lastKey(path));

const isWrittenOut = (hostNetwork: Stroke[]): boolean =>
  hostNetwork.some(({ verbatim, text }) => verbatim && text.includes('hostNetwork'));

function bearsOnPolicy(expr: Expr): boolean {
  if (expr.kind === 'value') return namesPolicy(expr.key.path) || FREE_FORM.test(lastKey(expr.key.path));
  return /dnsPolicy|^\s*"?(?:ClusterFirst|Default|None)/.test(constantText(expr) ?? '');
}

const outlines = new WeakMap<TemplateMap, Map<string, Outline>>();

/** The manifest's template, with the untaken branches that bear on the policy. */
function policyOutline(sourceMap: TemplateMap, manifest: Manifest): Outline {
  const finder = new RouteFinder(bearsOnPolicy, 'emitted');
  const bySource = remember(outlines, sourceMap, () => new Map<string, Outline>());
  return remember(bySource, manifest.source, () => sourceMap.outline(manifest, (arm) => finder.leads(arm)));
}

/** The value that can change the pod's dnsPolicy while it stays on the host network, if there is one. */
export function policyValueOf(sourceMap: TemplateMap, pod: Pod): string | undefined {
  const strokes = policyOutline(sourceMap, pod.manifest).strokesOf(pod.manifest);
  const hostNetwork = sourceMap.locate({ manifest: pod.manifest, path: [...pod.path, 'hostNetwork'] });
  const switches = new Set(hostNetwork.guards.flatMap(({ test }) => keysIn(test)));

  // An empty path is a guard that only the host network's own switch could meet.
  const unmet = ({ guards }: Stroke): Path[] =>
    guards
      .filter((guard) => sourceMap.predictor.allows([guard]) === false)
      .map(({ test }) => keysIn(test).find((key) => !switches.has(key))?.path ?? []);

  const decidedBy = (stroke: Stroke, index: number): Path | undefined => {
    const written = POLICY_KEY.exec(stroke.text);
    const isPolicyValue = stroke.key && (FREE_FORM.test(lastKey(stroke.key)) || namesPolicy(stroke.key));
    if ((!written && !isPolicyValue) || unmet(stroke).some((path) => !path.length)) return undefined;
    if (stroke.key) return stroke.key;
    if (written?.[1]) return written[1] === 'ClusterFirst' ? undefined : unmet(stroke).at(-1);
    const lineEnd = strokes.findIndex((later, at) => at > index && later.text.includes('\n'));
    const value = strokes.slice(index + 1, lineEnd < 0 ? undefined : lineEnd);
    return value.find(({ key }) => key)?.key ?? value.flatMap(unmet).find((path) => path.length) ?? unmet(stroke).at(-1);
  };

  const path = strokes.map(decidedBy).find(Boolean) ?? policyBesideSwitch(sourceMap, pod, hostNetwork.strokes);
  return path && formatPath(path);
}

/** Where the pod spec is a value or is built as a dict, no line writes the policy. */
function policyBesideSwitch(sourceMap: TemplateMap, pod: Pod, hostNetwork: Stroke[]): Path | undefined {
  const dumped = hostNetwork.find(({ key, text }) => key && text.includes('hostNetwork'))?.key;
  if (dumped) return [...dumped.slice(0, -1), 'dnsPolicy'];
  const output = sourceMap.entryOf(pod.manifest)?.output;
  return output && !isWrittenOut(hostNetwork) ? keysIn(output).find(({ path }) => namesPolicy(path))?.path : undefined;
}

/** Whether the chart tells its user of the policy value. A map that holds the switch must show the policy beside it. */
export function isOffered({ program }: TemplateMap, path: Path): boolean {
  const value = getIn(program.defaults, path);
  if (isMap(value) && 'hostNetwork' in value) return 'dnsPolicy' in value;
  return value !== undefined || program.keys.at(path).uses.size > 0;
}

/** Whether exploring turned the pod's `hostNetwork` on, as opposed to turning on a pod that always has it. */
export function isHostNetworkOurs(sourceMap: TemplateMap, pod: Pod): boolean {
  const { set } = sourceMap;
  if (!set.base || pod.spec.hostNetwork !== true) return false;
  const testsOf = (field: string): Set<unknown> =>
    new Set(sourceMap.locate({ manifest: pod.manifest, path: [...pod.path, field] }).guards.map(({ test }) => test));
  const shared = testsOf('containers');
  const { guards, strokes } = sourceMap.locate({ manifest: pod.manifest, path: [...pod.path, 'hostNetwork'] });
  const own = guards.filter(({ test }) => !shared.has(test));
  const read = new Set(keysTestedBy(own).map((key) => formatPath(sourceMap.predictor.resolve(key).path)));
  return assignmentsIn(set.changes).some(
    ({ path }) => read.has(formatPath(path)) || (!isWrittenOut(strokes) && /host_?network/i.test(lastKey(path))),
  );
}
