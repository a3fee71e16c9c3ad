/** What Helm, kustomize and Go say in fixed words. A match holds no text of their input but a line's number or a type. */
const FIXED_WORDS = [
  /execution error at/,
  /YAML parse error on/,
  /error converting YAML to JSON/,
  /\byaml: line \d+/,
  /(?:did not|could not) find expected (?:key|':'|node content|'-' indicator|',' or '[\]}]')/,
  /mapping values are not allowed in this context|found character that cannot start any token|unknown anchor/,
  /nil pointer evaluating|can't evaluate field|range can't iterate|wrong number of args|incompatible types for comparison/,
  /wrong type for value; expected (?:\[\])?\w+/,
  /error calling \w+/,
  /values don't meet the specifications of the schema/,
  /missing propert(?:y|ies)|additional propert(?:y|ies)|does not match pattern|got (?:string|number|boolean|null|array|object), want \w+/,
  /chart requires kubeVersion/,
  /cannot unmarshal (?:string|number|bool|array|object|!!\w+)/,
  /unknown field|duplicate key|mapping key|already defined|illegal base64 data/,
  /(?:invalid |loading )?(?:literal|env|file) sources?|illegally repeats the key|is not a valid key name/,
  /no such file or directory|permission denied|cycle detected|must be a directory|unable to find one of/,
  /may not add resource with an already registered id|does not exist; cannot merge or replace|behavior must be merge or replace/,
  /failed to find unique target for patch|no matches for Id|no resource matches strategic merge patch/,
  /unable to parse SM or JSON patch|(?:add|remove|replace|move|copy) operation does not apply|test failed/,
  /missing metadata\.name|missing kind|MalformedYAMLError|unable to find field|nothing selected by/,
  /Neither kustomize nor kubectl is on the PATH/,
  /exit status \d+|executable file not found|unable to find binary|not found|did not finish within \d+ s/,
];
const MAX_READ = 4000;
const FIXED = new RegExp(FIXED_WORDS.map(({ source }) => source).join('|'), 'g');
/** A file with its line, an expression of a template, a value's path, or what a template says as it gives up. */
const QUOTED = /([\w./@+-]*\.(?:ya?ml|tpl|txt|json|env))(?::\d+){0,2}|at <([^<>\n]+)>|at '([\w/.-]+)'|(?<=:\d+\): )(.+)/g;

/**
 * The error of a tool that has read a Secret, cut down to its fixed words and to what `isPublic` vouches for.
 * Masking would not do, since a tool may quote a secret in pieces or in any encoding.
 */
export function summarised(error: string, reason: string, isPublic: (text: string) => boolean = () => false): string {
  const start = error.slice(0, MAX_READ);
  const vouched = [...start.matchAll(QUOTED)].filter((match) => isPublic(match.slice(1).join('')));
  const kept = [...start.matchAll(FIXED), ...vouched].sort((a, b) => a.index - b.index).map(([text]) => text);
  const summary = kept
    .filter((text, index) => !kept.slice(0, index).some((earlier) => earlier.startsWith(text)))
    .join(': ')
    .replace(/(?<= (?:at|on)): /g, ' ');
  return `${summary ? `${summary}. The rest of the` : 'The'} error is not shown, as ${reason}.`;
}
