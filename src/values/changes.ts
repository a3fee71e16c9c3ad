import { uniqueBy } from '../base/collections.js';
import { asMap, formatPath, getIn, setIn, startsWith, type Json, type Path } from '../base/json.js';
import type { World } from '../template/predict.js';

export interface Assignment {
  kind: 'value';
  path: Path;
  value: Json;
  /** We made the value up, as opposed to flipping a switch or picking one that the chart names. */
  isMadeUp?: boolean;
  /** It is from a ci file, a comment or the schema: real, but no switch. */
  isExample?: boolean;
  /** Helm failed without it, for a reason that we could not predict. */
  isRemedy?: boolean;
}

/** One way in which an explored render differs from the set that it lies over. */
export type Change =
  Assignment | { kind: 'api-versions' | 'kube-version' | 'release-name'; text: string } | { kind: 'is-upgrade' };

export const assignmentsIn = (changes: readonly Change[]): Assignment[] => changes.filter((change) => change.kind === 'value');

export function applyChange(world: World, change: Change): World {
  switch (change.kind) {
    case 'value':
      return { ...world, values: asMap(setIn(world.values, change.path, change.value)) };
    case 'api-versions':
      return { ...world, apiVersions: [...world.apiVersions, change.text] };
    case 'kube-version':
      return { ...world, kubeVersion: change.text };
    case 'release-name':
      return { ...world, releaseName: change.text };
    case 'is-upgrade':
      return { ...world, isUpgrade: true };
  }
}

/** Helm replaces a list as a whole, so a change inside one must restate it from here. */
export function outsideLists(path: Path): Path {
  const index = path.findIndex((step) => typeof step === 'number');
  return index < 0 ? path : path.slice(0, index);
}

function setFlag(path: Path, value: Json): [flag: string, argument: string] {
  const key = formatPath(path);
  if (value === null || typeof value === 'boolean') return ['--set', `${key}=${value}`];
  // `--set` makes a number an integer, where a values file makes it a float, and templates compare only like with like.
  if (typeof value !== 'string' || /[\s,\\{]/.test(value)) return ['--set-json', `${key}=${JSON.stringify(value)}`];
  return [/^(?:true|false|null|-?\d+)$/i.test(value) ? '--set-string' : '--set', `${key}=${value}`];
}

/** Helm's flags for the changes, given the world that they lead to. The release name is no flag, and is left out. */
export function changeFlags(changes: readonly Change[], world: World): string[][] {
  const paths = assignmentsIn(changes).map(({ path }) => outsideLists(path));
  const outermost = uniqueBy(paths, formatPath).filter(
    (path) => !paths.some((other) => other.length < path.length && startsWith(path, other)),
  );
  return [
    ...outermost.map((path) => setFlag(path, getIn(world.values, path) ?? null)),
    ...changes.flatMap((change) => {
      if (change.kind === 'value' || change.kind === 'release-name') return [];
      return [change.kind === 'is-upgrade' ? ['--is-upgrade'] : [`--${change.kind}`, change.text]];
    }),
  ];
}

export function describeChanges(changes: readonly Change[], world: World): string {
  const flags = changeFlags(changes, world).map(([flag = '', ...rest]) =>
    (flag.startsWith('--set') ? rest : [flag, ...rest]).join(' '),
  );
  return [...flags, ...changes.flatMap((change) => (change.kind === 'release-name' ? [`release name ${change.text}`] : []))].join(
    ', ',
  );
}
