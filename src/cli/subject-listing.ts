import { remember } from '../base/collections.js';
import { asMap, asText, isMap, type Json, type JsonMap, type Path } from '../base/json.js';
import { hiding, isSecretField, MASK, withoutCredentials, wordsIn, type Redact } from '../base/secrets.js';
import type { LoadedChart } from '../chart/chart.js';
import { checkChart } from '../check/check.js';
import type { Job } from '../check/job.js';
import type { Subject } from '../facts/subject.js';
import type { ChartReport } from '../findings/chart-report.js';
import { redactor } from '../findings/redact.js';

/** A shorter text in a Secret is more often a port or a switch, which other resources hold by chance. */
const MIN_SECRET_LENGTH = 6;

const isSecret = ({ kind, facts }: Subject): boolean => kind === 'resource' && facts.kind === 'Secret';

/** Nothing from a Secret is shown but the names of hosts. */
function publicFacts(subject: Subject): JsonMap | undefined {
  const { kind, facts } = subject;
  if (isSecret(subject))
    return { ...facts, data: undefined, stringData: undefined, metadata: withoutCopy(asMap(facts.metadata)) };
  const isFromSecret = (kind === 'host' || kind === 'name') && String(facts.resource).startsWith('Secret/');
  return isFromSecret && !facts.isServiceName ? undefined : facts;
}

/** kubectl keeps a copy of the whole resource in an annotation. */
function withoutCopy(metadata: JsonMap): JsonMap {
  const annotations = Object.entries(asMap(metadata.annotations)).filter(
    ([, text]) => !/"(?:data|stringData)":/.test(asText(text)),
  );
  return { ...metadata, annotations: metadata.annotations && Object.fromEntries(annotations) };
}

function contentOf({ data, stringData }: JsonMap): string[] {
  const decoded = Object.values(asMap(data)).map((text) => Buffer.from(asText(text), 'base64').toString());
  return wordsIn([decoded, stringData ?? null]);
}

/** The tree with each field masked whose name is a secret's, and every other string redacted. */
function masked(tree: JsonMap, redact: Redact): JsonMap {
  const visit = (value: Json | undefined, path: Path): Json | undefined => {
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index]) ?? null);
    if (isMap(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [redact(key), visit(item, [...path, key])]));
    if (asText(value) && isSecretField(tree, path)) return MASK;
    return typeof value === 'string' ? redact(withoutCredentials(value)) : value;
  };
  return asMap(visit(tree, []));
}

/** Gathers distinct subjects. They are shown only at the end, as any resource may repeat what a later Secret holds. */
export class Listing {
  private readonly entries = new Map<string, { label: string; entry: JsonMap }>();
  private readonly secrets: string[][] = [];
  private readonly names = new Set<string>();

  add(label: string, subject: Subject, valuesSet: string | null): void {
    const { kind, facts } = subject;
    if (isSecret(subject)) this.secrets.push(contentOf(asMap(facts)));
    if (kind === 'resource') this.names.add(asText(asMap(facts.metadata).name));
    else if ((kind === 'host' || kind === 'name') && facts.isServiceName) this.names.add(asText(facts.name));
    const shown = publicFacts(subject);
    const entry = { chart: label, valuesSet, subject: kind, facts: shown };
    if (shown) remember(this.entries, `${label} ${kind} ${JSON.stringify(shown)}`, () => ({ label, entry }));
  }

  addTo(listings: Map<string, JsonMap[]>, redact: Redact = (text) => text): void {
    const hide = hiding(this.secrets.flat(), (word) => word.length < MIN_SECRET_LENGTH || this.names.has(word));
    for (const { label, entry } of this.entries.values()) {
      const facts = masked(asMap(entry.facts), (text) => hide(redact(text)));
      remember(listings, label, () => []).push({
        ...entry,
        valuesSet: entry.valuesSet && redact(asText(entry.valuesSet)),
        facts,
      });
    }
  }
}

/** Checks charts, and gathers their subjects into `listings` by chart. */
export function listSubjects(listings: Map<string, JsonMap[]>): (job: Job, loaded: LoadedChart) => Promise<ChartReport> {
  return async (job, loaded) => {
    const listing = new Listing();
    const { report } = await checkChart(job, loaded, (subject, set) => listing.add(loaded.location.label, subject, set));
    listing.addTo(listings, redactor(job.settings, loaded.top));
    return { ...report, findings: [] };
  };
}
