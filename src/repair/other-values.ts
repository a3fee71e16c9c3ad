import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../base/errors.js';
import { getIn, setIn, type Json } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { readYamlMap } from '../chart/values-file.js';
import type { Helm } from '../tools/helm.js';
import { byFile, edited } from './edits.js';
import { editsOf, type Plan, type Refusal } from './plan.js';
import type { Test } from './proof.js';

/** An anchor, or a block of text that ends the file, can carry an edit of values.yaml to a value that no render prints. */
export function otherValuesTest(helm: Helm): Test {
  const failureOf = async (plans: Plan[]): Promise<Refusal | undefined> => {
    for (const [file, edits] of byFile(editsOf(plans).filter(({ value }) => value))) {
      const after = await readYamlMap(helm, file, edited(textOf(file), edits)).catch((error: unknown) => {
        if (!(error instanceof InputError)) throw error;
      });
      if (!after) return `with the edit, ${file.name} would not be valid YAML`;
      const meant = edits.reduce<Json>(
        (values, { value = [] }) => setIn(values, value, getIn(after, value) ?? null),
        await readYamlMap(helm, file),
      );
      if (!isDeepStrictEqual(structuredClone(meant), structuredClone(after)))
        return `the edit would change another value in ${file.name} too`;
    }
    return undefined;
  };
  return { id: 'other values', failureOf };
}
