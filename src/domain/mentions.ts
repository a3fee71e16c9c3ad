import { remember } from '../base/collections.js';
import { textOf } from '../base/text-file.js';
import type { Literal, Occurrence } from '../chart/markers.js';
import { classifyDomain, labelsBefore, useInPassage, type DomainUse } from '../resources/domain-use.js';
import { textReferrer, type FieldRef } from '../resources/field-ref.js';
import type { Manifest } from '../resources/manifest.js';
import { passagesOf, type Passage } from '../resources/passages.js';
import type { ValuesSet } from '../values/values-set.js';
import type { ChartAnalysis } from './analysis.js';
import { domainIn, type DomainValue } from './domain-values.js';
import { unmarked } from './unmark.js';

/** One default domain in the output. */
export interface Mention {
  literal?: Literal;
  use: DomainUse;
  host: string;
  field: FieldRef;
}

const occurrences = new WeakMap<Manifest, { passage: Passage; occurrence: Occurrence }[]>();

/** The mentions in manifests that still hold their markers. Their fields are those of the unmarked ones. */
export function mentionsIn(analysis: ChartAnalysis, set: ValuesSet, marked: Manifest[]): Mention[] {
  const { markers } = analysis.program;
  return marked.flatMap((manifest) => {
    const found = remember(occurrences, manifest, () =>
      passagesOf(manifest).flatMap((passage) => markers.occurrences(passage.text).map((occurrence) => ({ passage, occurrence }))),
    );
    const refer = textReferrer(unmarked(markers, manifest));
    return found.map(({ passage, occurrence }): Mention => {
      const { index, length, literal } = occurrence;
      const host = markers.restore(labelsBefore(passage.text, index) + passage.text.slice(index, index + length));
      const path = passage.path.map((step) => (typeof step === 'string' ? markers.restore(step) : step));
      const use = useInPassage(passage, occurrence, (word) => isConfiguredDomain(analysis, set, word));
      return { literal, use, host, field: refer(path, host) };
    });
  });
}

function isConfiguredDomain({ domains, program, routes }: ChartAnalysis, set: ValuesSet, word: string): boolean {
  const chosen = domains.values.map((value) => domainIn(set.world.values, value));
  return (
    program.markers.markersIn(word).some((literal) => domains.probes.has(literal) || routes().fallbacks.has(literal)) ||
    chosen.some((domain) => domain !== '' && word.startsWith(domain))
  );
}

/** What a literal is for, judged from the text around it in its file. */
export function useInSource({ file, offset, text: written }: Literal, namespace: string): DomainUse {
  if (!file) return 'lookup';
  const source = textOf(file);
  const start = Math.max(0, offset - 2000);
  const window = source.slice(start, offset + 2000);
  const index = offset - start;
  // An action stands for a label, unless it is the one that holds the literal. In there, a verb of printf does.
  const text = window.replace(/\{\{(?:(?!\}\}).)*\}\}/g, (action, at: number) =>
    at < index && index < at + action.length ? action.replace(/%[sdv]/g, '$v') : `\${${'v'.repeat(action.length - 3)}}`,
  );
  const isCrd = /^kind:\s*"?CustomResourceDefinition/m.test(source);
  const isConfigured = (word: string): boolean => word.startsWith('$');
  const neighbours = (): string[] => [text];
  return isCrd
    ? 'description'
    : classifyDomain({
        text,
        index,
        length: written.length,
        label: '',
        path: [],
        isKey: false,
        isCertificate: false,
        namespace,
        neighbours,
        isConfigured,
      });
}

/** The domain values that a literal is the probe or the fallback of. */
export function valuesBehind({ domains, routes }: ChartAnalysis, literal: Literal): DomainValue[] {
  return domains.probes.get(literal) ?? routes().fallbacks.get(literal) ?? [];
}
