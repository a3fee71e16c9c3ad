import type { Manifest } from '../cluster/manifest.js';
import type { Reference } from '../cluster/references.js';
import type { RenderedChart } from '../domain/rendered-chart.js';

/** A reference in one render. Its port, and the field that holds it, are `dialledPortOf(reference)`. */
export interface Sighting {
  render: RenderedChart;
  reference: Reference;
  /** The Service that it means, as this render has it. Absent where its part is off, or none is like it. */
  service?: Manifest;
}

export interface BrokenReference {
  fails: Sighting;
  /** Where a render has shown it to work. */
  resolves?: Sighting;
}
