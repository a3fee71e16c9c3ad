import { lazy, remember } from '../base/collections.js';
import type { Literal, Occurrence } from '../chart/markers.js';
import { DomainReader } from '../cluster/domain-reader.js';
import { labelsBefore, type DomainUse } from '../cluster/domain-use.js';
import { textReferrer, type FieldRef } from '../cluster/field-ref.js';
import type { Manifest } from '../cluster/manifest.js';
import { passagesOf, type Passage } from '../cluster/passages.js';
import { DEFAULT_DOMAIN, Resources } from '../cluster/resources.js';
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
  form: Passage['form'];
  isSpareForApiServer: () => boolean;
}

const occurrences = new WeakMap<Manifest, { passage: Passage; occurrence: Occurrence }[]>();

/** The mentions in manifests that still hold their markers. Their fields are those of the unmarked ones. */
export function mentionsIn(analysis: ChartAnalysis, set: ValuesSet, marked: Manifest[], ofBase?: Manifest[]): Mention[] {
  const { markers } = analysis.program;
  const reader = new DomainReader(
    lazy(() => new Resources(marked, set.world.namespace)),
    {
      isConfigured: (word) => isConfiguredDomain(analysis, set, word),
      isDefault: (word) => markers.restore(word) === DEFAULT_DOMAIN,
    },
    ofBase,
  );
  return marked.flatMap((manifest) => {
    const found = remember(occurrences, manifest, () =>
      passagesOf(manifest).flatMap((passage) => markers.occurrences(passage.text).map((occurrence) => ({ passage, occurrence }))),
    );
    const refer = textReferrer(unmarked(markers, manifest));
    return found.map(({ passage, occurrence }): Mention => {
      const { index, length, literal } = occurrence;
      const host = markers.restore(labelsBefore(passage.text, index) + passage.text.slice(index, index + length));
      const path = passage.path.map((step) => (typeof step === 'string' ? markers.restore(step) : step));
      return {
        literal,
        use: reader.useOf(passage, occurrence),
        host,
        field: refer(path, host),
        form: passage.form,
        isSpareForApiServer: () => reader.isSpareForApiServer(passage, occurrence),
      };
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

/** The domain values that a literal is the probe or the fallback of. */
export function valuesBehind({ domains, routes }: ChartAnalysis, literal: Literal): DomainValue[] {
  return domains.probes.get(literal) ?? routes().fallbacks.get(literal) ?? [];
}
