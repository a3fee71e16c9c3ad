import { remember } from '../base/collections.js';
import { getIn, startsWith } from '../base/json.js';
import type { Literal } from '../chart/markers.js';
import { NOTES_KIND } from '../chart/scratch-copy.js';
import type { Manifest } from '../cluster/manifest.js';
import { passagesOf } from '../cluster/passages.js';
import { DEFAULT_DOMAIN } from '../cluster/resources.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { inForm, type DomainValue } from '../domain/domain-values.js';
import { mentionsIn, valuesBehind, type Mention } from '../domain/mentions.js';
import { renderedChart, type RenderedChart } from '../domain/rendered-chart.js';
import type { Helm, HelmResult } from '../tools/helm.js';
import { assignmentsIn, type Change } from '../values/changes.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import { ANSWER_TEMPLATE, answerIn, correctedWorld } from './helm-answer.js';
import { parseManifests, splitDocuments, withoutCrdSchema, type Document } from './output.js';
import { Renderer, type Copy } from './renderer.js';

export type Failure = Extract<HelmResult, { ok: false }>;

export interface Success {
  ok: true;
  render: RenderedChart;
  /** The default domains that are left with every domain value set, and the render that shows them. */
  mentions: { render: RenderedChart; all: Mention[] };
  /** The default domains of the render as it is. */
  unprobed: Mention[];
  /** Every marker in the output, whatever became of it, apart from those only in the notes. */
  seen: Literal[];
  /** What each template wrote, with what its base64 holds. */
  written: Map<string, string[]>;
}

export type Outcome = Success | Failure;

/** Changes a render's marked manifests as a post-renderer would. It may ask for the output of the untouched chart. */
export type PostRender = (manifests: Manifest[], renderPlain: () => Promise<HelmResult>) => Promise<Manifest[]>;

export interface ExperimentOptions {
  /** Otherwise they are skipped, as only a rule on whole resources can read them. */
  readsCrdSchemas: boolean;
  postRender?: PostRender;
}

/** The notes are left out. */
function textsBySource(documents: Document[], manifests: Manifest[]): Map<string, string[]> {
  const texts = new Map<string, string[]>();
  const add = (source: string, text: string): void => void remember(texts, source, () => []).push(text);
  for (const { source, text } of documents) if (!text.startsWith(`kind: ${NOTES_KIND}`)) add(source, text);
  for (const manifest of manifests.filter(({ kind }) => kind !== NOTES_KIND))
    for (const { form, text } of passagesOf(manifest)) if (form !== 'value') add(manifest.source, text);
  return texts;
}

/** Renders one values set with markers and probes, and reads the output. */
export class Experiment {
  readonly renderer: Renderer;
  /** The renders in which Helm was killed or ran out of time or memory. Each leaves the chart unchecked. */
  readonly stops: { set: ValuesSet; failure: Failure }[] = [];
  private readonly parsed = new Map<string, Manifest[]>();
  private readonly ofSupplied = new Map<ValuesSet, Manifest[]>();
  private readonly probes = new Map<DomainValue, Change>();
  private copy: 'marked' | 'lenient' = 'marked';

  constructor(
    private readonly helm: Helm,
    private readonly analysis: ChartAnalysis,
    private readonly options: ExperimentOptions,
  ) {
    this.renderer = new Renderer(helm, analysis);
  }

  async run(set: ValuesSet, mayProbe = true): Promise<Outcome> {
    const result = set.base ? await this.render(set, this.copy) : await this.renderSupplied(set);
    if (!result.ok) return result;
    const printed = splitDocuments(result.stdout);
    const answer = printed.map(answerIn).find(Boolean);
    if (answer) set.world = correctedWorld(this.analysis.program, set.world, answer);
    const documents = printed.filter(({ source }) => !source.endsWith(ANSWER_TEMPLATE[0]));
    const marked = await this.read(set, documents);
    if (!set.base) this.ofSupplied.set(set, marked);
    const see = (manifests: Manifest[]): Success['mentions'] => ({
      render: renderedChart(this.analysis, set, manifests),
      all: mentionsIn(this.analysis, set, manifests, set.base && this.ofSupplied.get(set.base)),
    });
    const { render, all: unprobed } = see(marked);
    const probed = mayProbe ? await this.probeUnsetValues(set, unprobed) : undefined;
    const written = textsBySource(documents, marked);
    const seen = [...written.values()].flat().flatMap((text) => this.analysis.program.markers.markersIn(text));
    return { ok: true, render, unprobed, seen, written, mentions: probed ? see(probed) : { render, all: unprobed } };
  }

  /** As the renderer does, with a record of each Helm that was stopped. */
  async render(set: ValuesSet, copy: Copy): Promise<HelmResult> {
    const result = await this.renderer.render(set, copy);
    if (!result.ok && result.stopped) this.stops.push({ set, failure: result });
    return result;
  }

  /** Only the untouched chart can tell whether a failure is the user's or comes from our markers. */
  private async renderSupplied(set: ValuesSet): Promise<HelmResult> {
    const { renderer } = this;
    const marked = await this.render(set, 'marked');
    if (marked.ok || marked.stopped || !renderer.isChanged) return marked;
    const plain = await this.render(set, 'plain');
    if (!plain.ok) return plain;
    const lenient = renderer.canBeLenient ? await this.render(set, 'lenient') : marked;
    if (lenient.ok) this.copy = 'lenient';
    if (lenient.ok || lenient.stopped) return lenient;
    const error = `The chart renders with the domain ${DEFAULT_DOMAIN}, but not with another one: ${lenient.error}\nLet it accept any domain.`;
    return { ok: false, error, stopped: true };
  }

  /** A literal may be a fallback in a way that we could not read from the templates, and a render with the empty keys set tells. */
  private async probeUnsetValues(set: ValuesSet, mentions: Mention[]): Promise<Manifest[] | undefined> {
    const isOpen = ({ path }: DomainValue): boolean =>
      !set.layers.some(({ values }) => getIn(values, path) !== undefined) &&
      !assignmentsIn(set.changes).some((change) => startsWith(path, change.path));
    const unset = this.analysis.domains.values.filter((value) => value.isUnset && isOpen(value));
    const isSuspect = ({ use, literal, field }: Mention): boolean =>
      use === 'lookup' && field.manifest.kind !== NOTES_KIND && !(literal && valuesBehind(this.analysis, literal).length);
    if (!unset.length || !mentions.some(isSuspect)) return undefined;
    const probing = exploredSet(set, [...set.changes, ...unset.flatMap((value) => this.probeFor(value) ?? [])]);
    const result = await this.render(probing, 'lenient');
    return result.ok ? this.read(probing, splitDocuments(result.stdout)) : undefined;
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
  private async read(set: ValuesSet, output: Document[]): Promise<Manifest[]> {
    const documents = output.map((document) => ({ document, key: `${document.source}\n${document.text}` }));
    const fresh = documents.filter(({ key }) => !this.parsed.has(key));
    const { readsCrdSchemas, postRender } = this.options;
    const manifests = await parseManifests(
      this.helm,
      fresh.map(({ document }) => (readsCrdSchemas ? document : withoutCrdSchema(document))),
      set.world.namespace,
    );
    fresh.forEach(({ key }, index) => this.parsed.set(key, manifests[index] ?? []));
    const all = documents.flatMap(({ key }) => this.parsed.get(key) ?? []);
    return postRender ? postRender(all, () => this.render(set, 'plain')) : all;
  }
}
