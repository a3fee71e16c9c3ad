import { context, inContext } from '../base/context.js';
import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { absolute } from '../base/paths.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { unique } from '../base/text.js';
import type { Chart } from './chart.js';
import { readChartFolder, SizeBudget, type Files } from './files.js';
import { parseHelmignore } from './helmignore.js';
import { dependencyRecord, type Metadata } from './metadata.js';

/** `helm package` writes these anew, and unpacks the subcharts. */
const REWRITTEN = /^(?:(?:Chart|requirements)\.(?:yaml|lock)$|charts\/)/;

/** What is no part of any render, unless a template asks for it. */
const isDocument = (inside: string): boolean => /^(?:[^/]*\.md$|\.)/.test(inside);

const identityOf = ({ metadata: { name, version, appVersion, type }, dependencies }: Metadata): string =>
  JSON.stringify([[name, version, appVersion, type].map(asText), dependencies.map(dependencyRecord)]);

/** An archive was made from the files as they were saved, so unsaved text is no difference. */
const isUnsaved = (file: TextFile | undefined): boolean => Boolean(file?.disk && context().overlay.has(absolute(file.disk)));

function haveSameFiles(a: Files, b: Files): boolean {
  return unique([...a.keys(), ...b.keys()]).every((inside) => {
    const [one, other] = [a.get(inside), b.get(inside)];
    return (
      REWRITTEN.test(inside) || isDocument(inside) || [one, other].some(isUnsaved) || (other && one?.data.equals(other.data))
    );
  });
}

/** A folder in charts/ is loaded under its parent's .helmignore, and packed under its own. */
function withoutOwnIgnored(files: Files): Files {
  const rules = files.get('.helmignore');
  const isIgnored = parseHelmignore(rules ? textOf(rules) : '', rules?.name ?? '');
  const isHidden = (steps: string[]): boolean =>
    steps.some((_, index) => isIgnored(steps.slice(0, index + 1).join('/'), index < steps.length - 1));
  return new Map([...files].filter(([inside]) => inside.startsWith('templates/') || !isHidden(inside.split('/'))));
}

/** Whether it makes no difference which of the two Helm takes. */
export const areAlike = (a: Chart, b: Chart): boolean =>
  identityOf(a) === identityOf(b) &&
  haveSameFiles(withoutOwnIgnored(a.files), withoutOwnIgnored(b.files)) &&
  a.subcharts.every((one) => b.subcharts.some((other) => areAlike(one, other))) &&
  a.subcharts.length === b.subcharts.length;

/**
 * A packed chart, with each file that its source folder has unchanged taken from there: that is where a fault is mended.
 * `isWhole` if that is all of them.
 */
export function withSourceFiles(
  packed: Metadata & { files: Files },
  source: Metadata & { folder: string },
): { files: Files; isWhole: boolean } {
  const read = (): Files => {
    try {
      return readChartFolder(source.folder, new SizeBudget(source.folder));
    } catch (error) {
      // Helm does not read that folder, so a fault in it is none of this chart's.
      if (error instanceof InputError) return new Map();
      throw error;
    }
  };
  const current = read();
  const saved = context().overlay.size ? inContext({ overlay: new Map() }, read) : current;
  if (saved.size && identityOf(packed) === identityOf(source) && haveSameFiles(packed.files, saved)) {
    const subcharts = [...packed.files].filter(([inside]) => inside.startsWith('charts/'));
    return { files: new Map([...[...current].filter(([inside]) => !inside.startsWith('charts/')), ...subcharts]), isWhole: true };
  }
  const files = [...packed.files].map(([inside, file]): [string, TextFile] => {
    const isSame = !REWRITTEN.test(inside) && saved.get(inside)?.data.equals(file.data);
    return [inside, (isSame && current.get(inside)) || file];
  });
  return { files: new Map(files), isWhole: false };
}
