import { mayBeOfUnmet } from '../chart/chart.js';
import { NOTES_KIND } from '../chart/scratch-copy.js';
import type { Manifest } from '../cluster/manifest.js';
import { Resources } from '../cluster/resources.js';
import type { Installation } from '../facts/installation.js';
import { TemplateMap } from '../sourcemap/template-map.js';
import { provenanceOf } from '../sourcemap/template-provenance.js';
import type { ValuesSet } from '../values/values-set.js';
import type { ChartAnalysis } from './analysis.js';
import { unmarked } from './unmark.js';

/** What one values set makes of a chart. Its resources hold no marker. */
export interface RenderedChart {
  analysis: ChartAnalysis;
  set: ValuesSet;
  resources: Resources;
  sourceMap: TemplateMap;
  /** NOTES.txt as a manifest with one field, where it was printed. */
  notes?: Manifest;
}

export function renderedChart(analysis: ChartAnalysis, set: ValuesSet, marked: Manifest[]): RenderedChart {
  const { program } = analysis;
  const manifests = marked.flatMap((manifest) => (manifest.kind === NOTES_KIND ? [] : [unmarked(program.markers, manifest)]));
  const printed = marked.find(({ kind }) => kind === NOTES_KIND);
  const notes = printed && {
    ...unmarked(program.markers, printed),
    source: `${program.root.source}templates/NOTES.txt`,
    kind: 'Notes',
    name: 'NOTES.txt',
  };
  return {
    analysis,
    set,
    notes,
    resources: new Resources(manifests, set.world.namespace),
    sourceMap: new TemplateMap(program, set),
  };
}

export function installationOf({ analysis, set, resources, sourceMap }: RenderedChart): Installation {
  const { clusterDomain, kubeVersion } = analysis.settings;
  const { loaded } = analysis.program;
  // A dependency that was left out excuses only its own names.
  const isKnownWhole = (namespace: string, service?: string): boolean =>
    resources.hasAnythingIn(namespace) &&
    (service === undefined ? !loaded.missing.length : !mayBeOfUnmet(loaded, set.world.values, service));
  return {
    resources,
    isKnownWhole,
    provenance: provenanceOf(sourceMap),
    isDeprecated: loaded.top.metadata.deprecated === true,
    releaseName: set.world.releaseName,
    clusterDomain,
    kubeVersion,
  };
}
