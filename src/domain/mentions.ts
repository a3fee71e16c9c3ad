import { textOf } from '../base/text-file.js';
import { DEFAULT_DOMAIN, type Literal, type Occurrence } from '../chart/markers.js';
import { domainIn, type DomainValue } from './domain-values.js';
import type { ChartAnalysis } from './analysis.js';
import { classifyDomain, labelsBefore, type DomainUse } from '../resources/domain-use.js';
import { passagesOf, type Passage } from '../resources/passages.js';
import type { Release } from '../resources/resources.js';
import { keysOf, type FieldRef } from '../facts/subject.js';

/** One default domain in the output. */
export interface Mention {
  literal?: Literal;
  use: DomainUse;
  host: string;
  field: FieldRef;
}

export function mentionsIn(release: Release): Mention[] {
  const { markers } = release.analysis.program;
  const repeats = new Map<string, number>();
  return release.manifests.flatMap((manifest) =>
    passagesOf(manifest).flatMap((passage) =>
      (passage.text.length < DEFAULT_DOMAIN.length ? [] : markers.occurrences(passage.text)).map((occurrence): Mention => {
        const { index, length, literal } = occurrence;
        const host = markers.restore(labelsBefore(passage.text, index) + passage.text.slice(index, index + length));
        const identity = `${manifest.source} ${manifest.name} ${keysOf(passage.path)} ${host}`;
        const repeat = repeats.get(identity) ?? 0;
        repeats.set(identity, repeat + 1);
        const use =
          manifest.kind === 'CustomResourceDefinition' && !passage.path.includes('clientConfig')
            ? 'description'
            : useIn(release, passage, occurrence);
        return { literal, use, host, field: { manifest, path: passage.path, text: host, repeat } };
      }),
    ),
  );
}

function useIn(
  { analysis, set }: Release,
  { manifest, text, label, path, form }: Passage,
  { index, length }: Occurrence,
): DomainUse {
  const { domains, program } = analysis;
  const isConfigured = (word: string): boolean =>
    program.markers.markersIn(word).some((literal) => domains.probes.has(literal) || analysis.routes().fallbacks.has(literal)) ||
    domains.values.some((value) => {
      const chosen = domainIn(set.world.values, value);
      return chosen !== '' && word.startsWith(chosen);
    });
  const neighbours = (): string[] => passagesOf(manifest).map((other) => other.text);
  const isCertificate = form === 'certificate' || manifest.kind === 'Certificate';
  return classifyDomain({
    text,
    index,
    length,
    label,
    path,
    isKey: form === 'key',
    isCertificate,
    namespace: set.world.namespace,
    neighbours,
    isConfigured,
  });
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
