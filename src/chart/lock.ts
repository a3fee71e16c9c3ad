import { createHash } from 'node:crypto';
import { InputError } from '../base/errors.js';
import { asMaps, asText, type JsonMap } from '../base/json.js';
import type { Chart } from './chart.js';
import { dependencyRecord } from './metadata.js';
import type { ChartSupply } from './supply.js';
import { readYamlMap } from './values-file.js';

/** Chart.lock or requirements.lock. */
export interface Lock {
  name: string;
  digest: string;
  entries: JsonMap[];
}

export async function lockOf({ helm }: ChartSupply, { files }: Chart): Promise<Lock | undefined> {
  const file = files.get('Chart.lock') ?? files.get('requirements.lock');
  if (!file) return undefined;
  const { digest, dependencies } = await readYamlMap(helm, file);
  return { name: file.name, digest: asText(digest), entries: asMaps(dependencies) };
}

export const outOfStep = ({ name }: Lock, how: string): InputError =>
  new InputError(`${name} is out of step with the chart: ${how}. Run "helm dependency update", and commit it.`, { file: name });

/** Go's JSON escapes these. */
function digestOf(value: unknown): string {
  const json = JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `sha256:${createHash('sha256').update(json).digest('hex')}`;
}

/** Refuses what `helm dependency build` refuses. That command cannot be asked without downloading all. */
export async function checkDigest({ downloads }: ChartSupply, { dependencies }: Chart, lock: Lock): Promise<void> {
  if (!lock.digest || !dependencies.length) return;
  const declared = dependencies.map(dependencyRecord);
  const resolved = await Promise.all(
    declared.map(async (entry) => ({ ...entry, repository: await downloads.addressOf(entry.repository) })),
  );
  const locked = lock.entries.map(dependencyRecord);
  // The last is Helm 2's, which later ones still take.
  const fitting = [[resolved, locked], [declared, locked], { dependencies: declared }].map(digestOf);
  if (!fitting.includes(lock.digest))
    throw outOfStep(lock, 'its digest is not that of the dependencies as they are declared now');
}
