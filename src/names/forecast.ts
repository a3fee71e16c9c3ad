import { remember } from '../base/collections.js';
import { getIn, type Path } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { Manifest } from '../cluster/manifest.js';
import { fieldOfReference, type Reference } from '../cluster/references.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { Predictor, type Guard } from '../template/predict.js';
import { applyChange, type Change } from '../values/changes.js';
import { NameFormula } from './name-formula.js';

export const holdsLabel = (text: string, label: string): boolean =>
  new RegExp(`(?<![\\w-])${escapeRegExp(label)}(?![\\w-])`).test(text);

/** The formulas of one render, and what they say of other installations. */
export class Forecast {
  private readonly predictors = new Map<string, Predictor>();
  private readonly fields = new Map<Manifest, Map<string, NameFormula>>();
  private readonly references = new Map<Reference, NameFormula>();
  private readonly resources = new Map<Manifest, Guard[]>();

  constructor(readonly render: RenderedChart) {}

  under(change: Change): Predictor {
    return remember(this.predictors, JSON.stringify(change), () => new Predictor(applyChange(this.render.set.world, change)));
  }

  field(manifest: Manifest, path: Path): NameFormula {
    const known = remember(this.fields, manifest, () => new Map<string, NameFormula>());
    return remember(known, path.join('\n'), () => new NameFormula(this.render.sourceMap, { manifest, path }));
  }

  reference(reference: Reference): NameFormula {
    return remember(this.references, reference, () => new NameFormula(this.render.sourceMap, fieldOfReference(reference)));
  }

  nameOf(manifest: Manifest): NameFormula {
    return this.field(manifest, ['metadata', 'name']);
  }

  /** Nothing where the resource goes into the release's namespace without saying so. */
  namespaceOf(manifest: Manifest): NameFormula | undefined {
    const path = ['metadata', 'namespace'];
    return getIn(manifest.body, path) ? this.field(manifest, path) : undefined;
  }

  /** What must hold for the resource to be rendered. */
  guardsOf(manifest: Manifest): Guard[] {
    return remember(this.resources, manifest, () => [
      ...(this.render.sourceMap.locate({ manifest, path: ['kind'] }).strokes[0]?.guards ?? []),
    ]);
  }
}

const known = new WeakMap<RenderedChart, Forecast>();

export const forecastOf = (render: RenderedChart): Forecast => remember(known, render, () => new Forecast(render));
