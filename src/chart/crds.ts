import { remember } from '../base/collections.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { allCharts, type Chart } from './chart.js';

const CRD_FILE = /^crds\/.*\.(?:ya?ml|json)$/i;
/** A conversion webhook, or another kind than a CRD. */
const BEYOND_SCHEMA = /strategy"?:\s*["']?Webhook|^kind:(?![ \t]*["']?CustomResourceDefinition)/m;

export const isCrdFile = ({ files }: Chart, file: TextFile): boolean =>
  [...files].some(([inside, other]) => other === file && CRD_FILE.test(inside));

const known = new WeakMap<Chart, [string, TextFile][]>();

/** The files of crds/ that hold more than schemas. A schema names no host, and may be most of a chart's bytes. */
export const crdsWithNames = (chart: Chart): [inside: string, file: TextFile][] =>
  remember(known, chart, () =>
    [...chart.files].filter(([inside, file]) => CRD_FILE.test(inside) && BEYOND_SCHEMA.test(textOf(file))),
  );

export const needsCrds = (top: Chart): boolean => allCharts(top).some((chart) => crdsWithNames(chart).length > 0);
