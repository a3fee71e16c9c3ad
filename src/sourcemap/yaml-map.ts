import { getIn } from '../base/json.js';
import type { TextFile } from '../base/text-file.js';
import { lineEnd } from '../base/text.js';
import { findNode, outlineFile } from '../base/yaml.js';
import { findTextOf, type FieldRef } from '../cluster/field-ref.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import type { SourceLine, SourceMap } from './source-map.js';

/** One YAML or JSON document of a file. */
export interface WrittenDocument {
  file: TextFile;
  start: number;
  text: string;
}

/** The source map of manifests that are written out in files. */
export class YamlMap implements SourceMap {
  constructor(private readonly documents: Map<Manifest, WrittenDocument>) {}

  locate(field: FieldRef): SourceLine {
    const document = this.documents.get(field.manifest);
    if (!document) throw new Error(`${resourceName(field.manifest)} is in none of the files`);
    const { file, start, text } = document;
    const path = [...field.manifest.pathInDocument, ...field.path];
    const key = findNode(outlineFile(file, 'helm', start, start + text.length), path);
    const isFound = key?.depth === path.length;
    const inValue =
      isFound && field.text ? findTextOf(field, text.slice(key.start, key.end), field.earlierInField ?? 0) : undefined;
    if (key && field.text && inValue !== undefined)
      return { position: { file, offset: start + key.start + inValue, length: field.text.length } };
    const offset = key?.start ?? Math.max(0, text.search(/^[^\s#-]/m));
    const length = text.slice(offset, Math.min(lineEnd(text, offset), key?.end ?? Infinity)).trimEnd().length;
    const isAbsent = getIn(field.manifest.body, field.path) === undefined;
    return { position: { file, offset: start + offset, length }, isApproximate: !isFound && !isAbsent };
  }
}
