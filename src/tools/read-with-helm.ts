import { InputError } from '../base/errors.js';
import { asMap, type JsonMap } from '../base/json.js';
import { packChart } from './archive.js';
import type { Helm } from './helm.js';

const READER = `kind: Documents
documents:
{{- range .Values.texts }}
  - {{ b64dec . | fromYaml | toJson | b64enc | quote }}
{{- end }}
`;

/** Has Helm itself read YAML maps that the `yaml` package rejects. An entry is a string where Helm rejects it too. */
export async function readWithHelm(helm: Helm, texts: string[]): Promise<(JsonMap | string)[]> {
  if (!texts.length) return [];
  const scratch = helm.scratch.folder();
  try {
    const files = {
      'Chart.yaml': 'apiVersion: v2\nname: reader\nversion: 0.1.0\n',
      'templates/read.yaml': READER,
    };
    const chart = scratch.write(packChart(Object.entries(files)), '.tgz');
    // Not a file of the chart, whose size Helm limits.
    const values = scratch.write(JSON.stringify({ texts: texts.map((text) => Buffer.from(text).toString('base64')) }), '.json');
    const result = await helm.run(['template', 'reader', chart, '--values', values]);
    if (!result.ok) throw new InputError(`Helm could not read back some unusual YAML: ${result.error}`);
    return [...result.stdout.matchAll(/^ {2}- "(.*)"/gm)].map(([, encoded = '']) => {
      const document = asMap(JSON.parse(Buffer.from(encoded, 'base64').toString()));
      const failed = typeof document.Error === 'string' && Object.keys(document).length === 1;
      return failed
        ? String(document.Error).replace(/^error (?:converting YAML to JSON|unmarshaling JSON): (?:yaml: )?/, '')
        : document;
    });
  } finally {
    scratch.remove();
  }
}
