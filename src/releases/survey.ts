import path from 'node:path';
import { remember } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asText, getIn } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { shellWords, unique } from '../base/text.js';
import { writtenSources } from './argo/source.js';
import type { ReaderContext } from './context.js';
import { folderOf } from './flux/kustomization.js';
import { isChartFolder, partsOf, readPart, type FolderPart } from './folders.js';
import { kustomizationIn, Stage } from './kustomize/stage.js';
import { kindOf, specOf, together, typeOf, type ClusterObject, type Discovered } from './objects.js';
import { globOf, isAtOrBelow, pathsBelow, stepsTo, type Checkout } from './tree.js';

/** What is in a folder that the user has named, and the places in it from which a cluster seems to be installed. */
export interface FolderSurvey extends Discovered {
  starts: string[];
}

/** The folders that an object applies. For those of an ApplicationSet, patterns. */
function foldersApplied(object: ClusterObject): string[] {
  if (typeOf(object) === 'Kustomization.kustomize.toolkit.fluxcd.io') return [folderOf(object)];
  if (!/^Application(?:Set)?\.argoproj\.io$/.test(typeOf(object))) return [];
  const template = kindOf(object) === 'ApplicationSet' && { spec: getIn(specOf(object), ['template', 'spec']) };
  const written = writtenSources(template ? { ...object, body: template } : object).map(({ body }) => asText(body.path));
  const generated = [...JSON.stringify(specOf(object).generators ?? '').matchAll(/"directories":\[\{"path":"([^"]+)"/g)];
  return [...written, ...generated.map(([, pattern = '']) => pattern)]
    .map((folder) => path.posix.join('.', folder.replace(/\{\{.*?\}\}/g, '*')).replace(/\/$/, ''))
    .filter((folder) => !folder.startsWith('*'));
}

/** The files that a part's kustomization takes in, as bases, resources or patches. */
function filesUsed(checkout: Checkout, { inside, isBase }: FolderPart): string[] {
  try {
    const layer = isBase ? kustomizationIn(checkout, inside) : undefined;
    const stage = layer && new Stage(checkout, layer);
    return stage ? [...stage.files.keys(), ...stage.layers.slice(0, -1).map(({ folder }) => folder)] : [];
  } catch (error) {
    // Its build will say why.
    if (error instanceof InputError) return [];
    throw error;
  }
}

/** Reads a folder that has no kustomization. What another part of it builds on or applies counts only as that makes it. */
export async function survey(context: ReaderContext, folder: string): Promise<FolderSurvey> {
  const { checkout } = context;
  const all = partsOf(checkout, folder, (inside) => !path.posix.basename(inside).startsWith('.'));
  const used = new Set(all.flatMap((part) => filesUsed(checkout, part)));
  const parts = await Promise.all(
    all
      .filter(({ inside }) => !used.has(inside))
      .map(async (part) => {
        const read = await readPart(
          context,
          checkout,
          part,
          (text) => /^\W*(?:kind|apiVersion)"?:/m.test(text) && !isHelmfile(text),
        );
        const home = part.isBase ? part.inside : path.posix.dirname(part.inside);
        return { ...part, read, home, applied: read.objects.flatMap(foldersApplied).map(globOf) };
      }),
  );
  const leading = parts.filter(({ applied }) => applied.length);
  const applied = new Map<string, boolean>();
  const isAppliedFromOutside = (step: string): boolean =>
    step !== folder &&
    isAtOrBelow(folder, step) &&
    leading.some((other) => !isAtOrBelow(step, other.inside) && other.applied.some((glob) => glob.match(step)));
  const isApplied = ({ home }: { home: string }): boolean =>
    stepsTo(home).some((step) => remember(applied, step, () => isAppliedFromOutside(step)));
  const outer = parts.filter((part) => !isApplied(part));
  // Parts that only apply each other are all kept.
  const kept = leading.length && !leading.some((part) => outer.includes(part)) ? parts : outer;
  const defining = kept.filter(
    ({ read }) => read.releases.length || read.objects.some((object) => kindOf(object) === 'HelmRelease'),
  );
  const tops = leading.filter((part) => kept.includes(part));
  const homes = unique((tops.length ? tops : defining).map(({ home }) => home.replace(/\/flux-system$/, '')));
  const starts = homes.filter((home) => !homes.some((other) => other !== home && isAtOrBelow(other, home)));
  return { ...together(kept.map(({ read }) => read)), starts: starts.map((home) => checkout.nameOf(home)) };
}

export const isHelmfile = (text: string): boolean => /^(?:releases|helmfiles):/m.test(text) && !/^(?:kind|filepath):/m.test(text);

export const pipeHelmfile = (file?: string): string =>
  `Helmfile is never started, since it runs hooks. Run: ${shellWords(['helmfile', 'build', '--embed-values', ...(file ? ['-f', file] : [])])} | helm lint-dns --releases -`;

const command = (...args: string[]): string => shellWords(['helm', 'lint-dns', ...args]);

/** Where a folder that defines no release has a helmfile or a chart, the command that reads that. */
export function otherWayIn(checkout: Checkout, folder: string): string | undefined {
  const files = pathsBelow(checkout, folder, (inner) => !/^(?:\..*|node_modules)$/.test(path.posix.basename(inner)));
  for (const file of files.filter((inside) => /\.(?:ya?ml|gotmpl)$/.test(inside) && checkout.kindOf(inside) === 'file')) {
    const [text, [chart, template]] = [textOf(checkout.read(file)), `./${file}`.split('/templates/')];
    const isInChart = template !== undefined && isChartFolder(checkout, chart ?? '.');
    if (isInChart && /^kind: *(?:Application|HelmRelease)/m.test(text))
      return `${checkout.nameOf(chart ?? '.')} is a chart that defines releases.\nRun: ${command('--releases', checkout.nameOf(chart ?? '.'))}`;
    if (!isInChart && isHelmfile(text)) return `${checkout.nameOf(file)} is a helmfile.\n${pipeHelmfile(checkout.nameOf(file))}`;
  }
  const chart = files.find((file) => path.posix.basename(file) === 'Chart.yaml');
  return (
    chart && `It defines no release, but holds charts.\nTo check those, drop --releases: ${command(checkout.nameOf(folder))}`
  );
}
