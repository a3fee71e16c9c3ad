import { groupBy, remember } from '../base/collections.js';
import { startsWith } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import type { Instance } from '../chart/instances.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { DomainValue } from '../domain/domain-values.js';
import { valuesOfOwnDomain } from '../domain/own-domain.js';
import { keysIn } from '../template/expression.js';
import { printsBetween } from './prints.js';

/** A longer way in which a chart writes its domain, such as a helper or a global with a fallback. */
export interface Idiom {
  code: string;
  reads: DomainValue[];
}

interface Use {
  /** A null character stands for the root. */
  code: string;
  file: TextFile;
  start: number;
  end: number;
}

const idioms = new WeakMap<Instance, Idiom | undefined>();

/** What the chart most often prints after `.svc.`, if that is more than a value and reads nothing but this cluster's domain. */
export function idiomOf(analysis: ChartAnalysis, instance: Instance, root: string): Idiom | undefined {
  const idiom = remember(idioms, instance, () => commonestIdiom(analysis, instance));
  const code = idiom?.code.replaceAll('\0.', () => (root === '.' ? '.' : `${root}.`)).replaceAll('\0', () => root);
  return idiom && code ? { ...idiom, code } : undefined;
}

function commonestIdiom(analysis: ChartAnalysis, instance: Instance): Idiom | undefined {
  const uses = [...instance.chart.files].flatMap(([inside, file]) => (inside.startsWith('templates/') ? portableUses(file) : []));
  for (const [use] of [...groupBy(uses, ({ code }) => code).values()].sort((a, b) => b.length - a.length)) {
    const reads = ownDomainsReadBy(analysis, instance, use);
    if (reads?.length) return /^\0[\w.]+$/.test(use.code) ? undefined : { code: use.code, reads };
  }
  return undefined;
}

/** The actions after `.svc.` that need nothing but the root. */
function portableUses(file: TextFile): Use[] {
  return [...textOf(file).matchAll(/\.svc\.\{\{-?\s*([^{}\n]+?)\s*-?\}\}/g)].flatMap(({ 0: whole, 1: written = '', index }) => {
    const code = written
      .replace(/(?<![\w.)])\$?\.Values\b/g, '\0.Values')
      .replace(/(?<=^(?:include|template) "[^"]+" )[.$]$/, '\0')
      .replace(/^template /, 'include ');
    const isPortable = code.includes('\0') && !/\$|(?:^|[\s(])\./.test(code.replace(/"[^"]*"/g, ''));
    return isPortable ? [{ code, file, start: index, end: index + whole.length }] : [];
  });
}

/** Undefined if the action reads anything else, apart from the maps that hold those values. */
function ownDomainsReadBy(analysis: ChartAnalysis, instance: Instance, { file, start, end }: Use): DomainValue[] | undefined {
  const { program } = analysis;
  const own = program.instances
    .filter(({ chart }) => chart === instance.chart)
    .flatMap((each) => valuesOfOwnDomain(analysis, each));
  const keys = keysIn(...printsBetween(program, file, start, end));
  const reads = [...new Set(own)].filter(({ path }) => keys.includes(program.keys.at(path)));
  return keys.every((key) => reads.some(({ path }) => startsWith(path, key.path))) ? reads : undefined;
}
