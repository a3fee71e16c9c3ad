import { uniqueBy } from '../base/collections.js';
import { asMap, asText, isMap, type Json, type JsonMap, type Path } from '../base/json.js';
import { isSecretField, MASK, withoutCredentials } from '../base/secret-syntax.js';
import { Secrets, type Redact } from '../base/secrets.js';
import type { Subject } from '../facts/subject.js';
import { hideInFlags } from '../findings/redact.js';
import { contentOf } from '../findings/secret-sources.js';
import type { Judged } from './judged.js';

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

const nameIn = ({ kind, facts }: Subject): string =>
  asText(
    kind === 'resource' ? asMap(facts.metadata).name : (kind === 'host' || kind === 'name') && facts.isServiceName && facts.name,
  );

/** The distinct subjects of each input. They are cleaned only at the end, as any resource may repeat what another input's Secret holds. */
export class SubjectListing {
  private readonly inputs = new Map<
    string,
    { secrets: Secrets; entries: { valuesSet: string | null; subject: string; facts: JsonMap }[] }
  >();
  private readonly names = new Set<string>();
  private readonly words = new Set<string>();
  private readonly held = new Secrets()
    .addNames(() => [...this.names])
    .add({ words: () => [...this.words].filter(({ length }) => length >= MIN_SECRET_LENGTH) });

  add({ path, subjects, secrets }: Judged): void {
    for (const { subject } of subjects) {
      this.names.add(nameIn(subject));
      for (const word of isSecret(subject) ? contentOf(subject.facts) : []) this.words.add(word);
    }
    const entries = subjects.flatMap(({ subject, valuesSet }) => {
      const facts = publicFacts(subject);
      return facts ? [{ valuesSet, subject: subject.kind, facts }] : [];
    });
    this.inputs.set(path, { secrets, entries: uniqueBy(entries, ({ subject, facts }) => `${subject} ${JSON.stringify(facts)}`) });
  }

  of(chart: string): JsonMap[] {
    const { secrets = new Secrets(), entries = [] } = this.inputs.get(chart) ?? {};
    const { hide } = new Secrets(secrets, this.held);
    return entries.map(({ valuesSet, subject, facts }) => ({
      chart,
      valuesSet: valuesSet && hideInFlags(valuesSet, secrets),
      subject,
      facts: masked(facts, hide),
    }));
  }
}
