import { textOf } from '../../base/text-file.js';
import type { Entry } from '../../chart/program.js';
import { WORKLOAD_KINDS } from './patterns.js';

/** The kinds that a template file names itself. A computed one is empty. */
const kindsIn = ({ file }: Entry): string[] =>
  [...textOf(file).matchAll(/^kind:[ \t]*["']?(\w*)/gm)].map(([, kind = '']) => kind);

/** These spell out the fields of a pod and are none. */
export function onlyDescribesPods(entry: Entry): boolean {
  const kinds = kindsIn(entry);
  const describes = (kind: string): boolean =>
    /^(?:CustomResourceDefinition|PodSecurityPolicy|SecurityContextConstraints)$/.test(kind);
  return kinds.some(describes) && kinds.every((kind) => describes(kind) || /Role|ServiceAccount/.test(kind));
}

export function holdsNoPod(entry: Entry): boolean {
  const kinds = kindsIn(entry);
  if (!kinds.length || kinds.some((kind) => !kind || WORKLOAD_KINDS.includes(kind))) return false;
  const isData = kinds.every((kind) => /^(?:ConfigMap|Secret|CustomResourceDefinition|(?:Cluster)?Policy)$/.test(kind));
  return isData || !/^\s+(?:pod)?(?:template|podSpec):/im.test(textOf(entry.file));
}
