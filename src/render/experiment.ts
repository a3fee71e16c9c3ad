import { getIn, startsWith } from '../base/json.js';
import { DEFAULT_DOMAIN, type Literal } from '../chart/markers.js';
import { NOTES_KIND } from '../chart/scratch-copy.js';
import { parseManifests, splitDocuments, withoutCrdSchema, type Document, type Manifest } from './output.js';
import type { HelmResult } from '../helm/process.js';
import { assignmentsIn, type Change } from '../values/changes.js';
import { inForm, type DomainValue } from '../domain/domain-values.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import { mentionsIn, valuesBehind, type Mention } from '../domain/mentions.js';
import { passagesOf } from '../resources/passages.js';
import { Release } from '../resources/resources.js';
import type { Job } from '../run/job.js';
import { Renderer } from './renderer.js';

export type Failure = Extract<HelmResult, { ok: false }>;

export interface Success {
  ok: true;
  /** Without the notes. */
  release: Release;
  /** The default domains that are left with every domain value set, and the render that shows them. */
  mentions: { release: Release; all: Mention[] };
  /** The default domains of the render as it is. */
  unprobed: Mention[];
  /** Every marker in the output, whatever became of it, apart from those only in the notes. */
  seen: Literal[];
}

export type Outcome = Success | Failure;

/** Renders one values set with markers and probes, and reads the output. */
export class Experiment {
  readonly renderer: Renderer;
  private readonly parsed = new Map<string, Manifest[]>();
  private readonly probes = new Map<DomainValue, Change>();
  private copy: 'marked' | 'lenient' = 'marked';

  constructor(
    private readonly job: Job,
    private readonly analysis: ChartAnalysis,
  ) {
    this.renderer = new Renderer(job.helm, analysis);
  }

  async run(set: ValuesSet, mayProbe = true): Promise<Outcome> {
    const result = set.base ? await this.renderer.render(set, this.copy) : await this.renderSupplied(set);
    if (!result.ok) return result;
    const documents = splitDocuments(result.stdout);
    const whole = await this.read(set, documents);
    const unprobed = mentionsIn(whole);
    const release = new Release(
      this.analysis,
      set,
      whole.manifests.filter(({ kind }) => kind !== NOTES_KIND),
    );
    const probed = mayProbe ? await this.probeUnsetValues(set, unprobed) : undefined;
    const texts = [
      ...documents.map(({ text }) => text).filter((text) => !text.startsWith(`kind: ${NOTES_KIND}`)),
      ...release.manifests.flatMap(passagesOf).flatMap(({ form, text }) => (form === 'value' ? [] : [text])),
    ];
    const seen = texts.flatMap((text) => this.analysis.program.markers.markersIn(text));
    return {
      ok: true,
      release,
      unprobed,
      seen,
      mentions: probed ? { release: probed, all: mentionsIn(probed) } : { release: whole, all: unprobed },
    };
  }

  /** Only the untouched chart can tell whether a failure is the user's or comes from our markers. */
  private async renderSupplied(set: ValuesSet): Promise<HelmResult> {
    const { renderer } = this;
    const marked = await renderer.render(set, 'marked');
    if (marked.ok || marked.stopped || !renderer.hasMarks) return marked;
    const plain = await renderer.render(set, 'plain');
    if (!plain.ok) return plain;
    const lenient = renderer.hasSchema ? await renderer.render(set, 'lenient') : marked;
    if (lenient.ok) this.copy = 'lenient';
    if (lenient.ok) return lenient;
    const error = `The chart renders with the domain ${DEFAULT_DOMAIN}, but not with another one: ${lenient.error}\nLet it accept any domain.`;
    return { ok: false, error, stopped: true };
  }

  /** A literal may be a fallback in a way that we could not read from the templates, and a render with the empty keys set tells. */
  private async probeUnsetValues(set: ValuesSet, mentions: Mention[]): Promise<Release | undefined> {
    const isOpen = ({ path }: DomainValue): boolean =>
      !set.layers.some(({ values }) => getIn(values, path) !== undefined) &&
      !assignmentsIn(set.changes).some((change) => startsWith(path, change.path));
    const unset = this.analysis.domains.values.filter((value) => value.isUnset && isOpen(value));
    const isSuspect = ({ use, literal, field }: Mention): boolean =>
      use === 'lookup' && field.manifest.kind !== NOTES_KIND && !(literal && valuesBehind(this.analysis, literal).length);
    if (!unset.length || !mentions.some(isSuspect)) return undefined;
    const probing = exploredSet(set, [...set.changes, ...unset.flatMap((value) => this.probeFor(value) ?? [])]);
    const result = await this.renderer.render(probing, 'lenient');
    return result.ok ? this.read(set, splitDocuments(result.stdout)) : undefined;
  }

  private probeFor(value: DomainValue): Change | undefined {
    const probe = this.probes.has(value) ? undefined : this.analysis.program.markers.newProbe();
    if (probe) {
      this.analysis.domains.probes.set(probe, [value]);
      this.probes.set(value, { kind: 'value', path: value.path, value: inForm(value, `${probe.marker}.local`) });
    }
    return this.probes.get(value);
  }

  /** Most documents are the same in every render of a chart, and are parsed once. */
  private async read(set: ValuesSet, output: Document[]): Promise<Release> {
    const documents = output.map((document) => ({ document, key: `${document.source}\n${document.text}` }));
    const fresh = documents.filter(({ key }) => !this.parsed.has(key));
    const needsWhole = this.job.rules.some(({ subject }) => subject === 'resource');
    const manifests = await parseManifests(
      this.job.helm,
      fresh.map(({ document }) => (needsWhole ? document : withoutCrdSchema(document))),
    );
    fresh.forEach(({ key }, index) => this.parsed.set(key, manifests[index] ?? []));
    return new Release(
      this.analysis,
      set,
      documents.flatMap(({ key }) => this.parsed.get(key) ?? []),
    );
  }
}
