import { NOTES_KIND } from '../chart/scratch-copy.js';
import type { Installation } from '../facts/installation.js';
import type { Manifest } from '../resources/manifest.js';
import { Resources } from '../resources/resources.js';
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
}

export function renderedChart(analysis: ChartAnalysis, set: ValuesSet, marked: Manifest[]): RenderedChart {
  const { program } = analysis;
  const manifests = marked.flatMap((manifest) => (manifest.kind === NOTES_KIND ? [] : [unmarked(program.markers, manifest)]));
  return { analysis, set, resources: new Resources(manifests, set.world.namespace), sourceMap: new TemplateMap(program, set) };
}

export function installationOf({ analysis, set, resources, sourceMap }: RenderedChart): Installation {
  const { clusterDomain, kubeVersion } = analysis.settings;
  return { resources, provenance: provenanceOf(sourceMap), releaseName: set.world.releaseName, clusterDomain, kubeVersion };
}
