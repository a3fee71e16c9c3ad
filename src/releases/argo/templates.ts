import { InputError } from '../../base/errors.js';
import { asList, asMap, asText, mapStrings, parseJson, walk, type Json, type JsonMap } from '../../base/json.js';
import type { Helm } from '../../tools/helm.js';

/** Fills the strings of `template`, once for each set of parameters. */
export type Fill = (template: Json, parameters: JsonMap[]) => Promise<Json[]>;

/** As plain templates name them: `cluster.address`, `ports.0`. */
export function flattened(parameters: JsonMap): Map<string, string> {
  const flat = new Map<string, string>();
  walk(parameters, (value, at) => void (typeof value !== 'object' && flat.set(at.join('.'), String(value))));
  return flat;
}

/** `{{name}}`. A tag that names no parameter stays. */
export const fillPlain: Fill = async (template, parameters) =>
  parameters
    .map(flattened)
    .map((flat) =>
      mapStrings(template, (text) => text.replace(/\{\{([^{}]*)\}\}/g, (tag, name: string) => flat.get(name.trim()) ?? tag)),
    );

const NORMALIZE = '{{ define "normalize" }}{{ regexReplaceAll "[^a-z0-9.-]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}';

/** Unless told otherwise, it cuts a long name between two words. */
const slugify = (name: string, length = '50', cutsAtWord = 'true'): string =>
  `{{ define "${name}" }}{{ $slug := regexReplaceAll "[^a-z0-9]+" (lower .) "-" | trimAll "-" }}
  {{- regexFind "^.{1,${length}}-" (print $slug "-") | trimSuffix "-" | and ${cutsAtWord} | default (trunc ${length} $slug) }}{{ end }}`;

const ARGO_FUNCTION = /(?<=[\s(|{])(?:normalize|slugify(?: +(\d+))?(?: +(true|false))?)\b/g;

/** Defines each text by its index. The functions that Argo CD has and Helm lacks become helpers, which take their last argument alike. */
function defined(texts: string[]): string {
  const helpers = new Set<string>();
  const included = (call: string, length?: string, cutsAtWord?: string): string => {
    helpers.add(call === 'normalize' ? NORMALIZE : slugify(call, length, cutsAtWord));
    return `include "${call}"`;
  };
  const own = texts.map((text) => text.replace(/\{\{.*?\}\}/gs, (action) => action.replace(ARGO_FUNCTION, included)));
  return [...own.map((text, index) => `{{ define "${index}" }}${text}{{ end }}`), ...helpers].join('');
}

/** Go templates with Sprig, which Helm has too: it renders them all as one scratch chart. */
export const fillWithHelm =
  (helm: Helm): Fill =>
  async (template, parameters) => {
    const texts = new Set<string>();
    mapStrings(template, (text) => (text.includes('{{') && texts.add(text), text));
    if (!texts.size || !parameters.length) return parameters.map(() => template);
    const list = [...texts];
    const files = {
      'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name: 'template', version: '0.1.0' }),
      'values.yaml': JSON.stringify({ sets: parameters.map((set) => JSON.stringify(set)) }),
      'templates/_texts.tpl': defined(list),
      'templates/filled.yaml': `{{ $all := list }}{{ range .Values.sets }}{{ $set := fromJson . }}{{ $texts := list }}
        {{- range until ${list.length} }}{{ $texts = append $texts (include (toString .) $set) }}{{ end }}
        {{- $all = append $all $texts }}{{ end }}filled: {{ toJson $all | b64enc }}`,
    };
    const scratch = helm.scratch.folder(Object.entries(files));
    try {
      const result = await helm.run(['template', 'template', scratch.root]);
      if (!result.ok)
        throw new InputError(`Its template cannot be filled: ${result.error.replace(/^.*_texts\.tpl[:\d)]*\s*/s, '')}`);
      const filled = asList(parseJson(Buffer.from(/^filled: (\S+)/m.exec(result.stdout)?.[1] ?? '', 'base64').toString()));
      return filled.map((results) => {
        const byText = asMap(
          Object.fromEntries(list.map((text, index) => [text, asText(asList(results)[index]).replaceAll('<no value>', '')])),
        );
        return mapStrings(template, (text) => (texts.has(text) ? asText(byText[text]) : text));
      });
    } finally {
      scratch.remove();
    }
  };
