import { asList, asMap, asText, childOf, isMap, parseJson, type Json, type JsonMap } from '../base/json.js';
import type { Instance } from '../chart/instances.js';
import type { Program } from '../chart/program.js';
import type { World } from '../template/predict.js';

/** What the Helm that is installed makes of one values set. Helm 3 and 4 differ in all of it. */
export interface HelmAnswer {
  values: JsonMap;
  /** Those that are on, by the names that Helm gives them, each with its own. */
  subcharts: JsonMap;
  kubeVersion: string;
  apiVersions: string[];
}

const QUESTION = 'lint-dns/question';
const PREFIX = '# lint-dns answer: ';

/** A render with these flags prints the answer, so asking takes no render of its own. */
export const QUESTION_FLAGS = ['--api-versions', QUESTION];

/** Helm runs the most nested template first, so this one sees the values before any other has changed them. */
export const ANSWER_TEMPLATE: [path: string, text: string] = [
  `templates/${'0/'.repeat(24)}lint-dns.yaml`,
  `{{- define "lint-dns.subcharts" }}{{ $all := dict }}
{{- range $name, $chart := .Subcharts }}{{ $_ := set $all $name (include "lint-dns.subcharts" $chart | fromJson) }}{{ end }}
{{- toJson $all }}{{ end }}
{{- if .Capabilities.APIVersions.Has "${QUESTION}" }}
{{- $answer := dict "values" .Values "subcharts" (include "lint-dns.subcharts" . | fromJson) }}
{{- $_ := set $answer "kubeVersion" .Capabilities.KubeVersion.Version }}
{{- $_ := set $answer "apiVersions" .Capabilities.APIVersions }}
${PREFIX}{{ toJson $answer | b64enc }}
{{- end }}`,
];

/** The answer in one document of Helm's output, if it is that document. */
export function answerIn({ source, text }: { source: string; text: string }): HelmAnswer | undefined {
  if (!source.endsWith(ANSWER_TEMPLATE[0])) return undefined;
  const answer = asMap(parseJson(Buffer.from(text.trim().slice(PREFIX.length), 'base64').toString()));
  if (!isMap(answer.values)) return undefined;
  return {
    values: answer.values,
    subcharts: asMap(answer.subcharts),
    kubeVersion: asText(answer.kubeVersion).replace(/^v/, ''),
    apiVersions: asList(answer.apiVersions).map(asText),
  };
}

/** The world as Helm has it. Our own merge stays for what Helm leaves out: the subcharts that are off, and their globals. */
export function correctedWorld({ root, markers }: Program, world: World, answer: HelmAnswer): World {
  const corrected = (ours: Json | undefined, helms: Json | undefined, keepsOurs = false): Json | undefined => {
    if (isMap(ours) && isMap(helms))
      return correctedMap(ours, helms, (key) => corrected(childOf(ours, key), childOf(helms, key), keepsOurs));
    if (helms === undefined) return keepsOurs && ours !== null ? ours : undefined;
    // A literal that a template compares is marked only on our side.
    const isSame =
      ours === helms || (ours !== undefined && markers.restore(JSON.stringify(ours)) === markers.restore(JSON.stringify(helms)));
    return isSame ? ours : helms;
  };
  const ofChart = (instance: Instance, ours: JsonMap, helms: JsonMap, subcharts: JsonMap): JsonMap =>
    correctedMap(ours, helms, (key) => {
      const [mine, theirs] = [childOf(ours, key), childOf(helms, key)];
      if (key === 'global') return instance === root ? corrected(mine, theirs, root.children.length > 0) : mine;
      const child = instance.children.find(({ name }) => name === key);
      if (!child) return corrected(mine, theirs);
      return key in subcharts ? ofChart(child, asMap(mine), asMap(theirs), asMap(subcharts[key])) : mine;
    });
  const values = ofChart(root, world.values, answer.values, answer.subcharts);
  return { ...world, values, kubeVersion: answer.kubeVersion, builtInApis: answer.apiVersions };
}

function correctedMap(ours: JsonMap, helms: JsonMap, valueAt: (key: string) => Json | undefined): JsonMap {
  const keys = [...Object.keys(ours), ...Object.keys(helms).filter((key) => !Object.hasOwn(ours, key))];
  const entries = keys.map((key) => [key, valueAt(key)] as const);
  const isChanged = entries.some(([key, value]) => value !== childOf(ours, key));
  return isChanged ? Object.fromEntries(entries.filter(([, value]) => value !== undefined)) : ours;
}
