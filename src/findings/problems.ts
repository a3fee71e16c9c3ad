import type { InputError } from '../base/errors.js';
import { escapeRegExp, unique } from '../base/text.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { emptyReport, type ChartReport, type Problem } from './chart-report.js';

export function problemOf({ message, place }: InputError, valuesSet: string | null = null): Problem {
  return { message, valuesSet, file: place?.file ?? null, line: place?.line ?? null };
}

export function failedReport(path: string, error: InputError, name = ''): ChartReport {
  return { ...emptyReport(path, name, 'failed'), isUnchecked: true, problems: [problemOf(error)] };
}

function nextStep(error: string, { program, settings }: ChartAnalysis): string {
  const { unmet } = program.loaded;
  if (/^execution error at|specifications of the schema/.test(error))
    return `Give the values that it asks for${settings.isInstallation ? '' : ' with -f, --set, --values-set or a ci/*-values.yaml file'}.`;
  if (/requires kubeVersion/.test(error)) return 'Pass a --kube-version that the chart allows.';
  if (/failed parsing --set/.test(error)) return 'Correct the flag.';
  if (unmet.length && /no template "|template "[^"]*" not defined|nil pointer|nil data|untyped nil|invalid value/.test(error))
    return `The likely cause is that ${unique(unmet.map(({ name }) => name)).join(', ')} was left out. Pass --dependency-build, or --charts-from DIR with a copy.`;
  return 'Mend the chart or the values; "helm template" fails in the same way.';
}

/** Helm's error about a render, with the user's own paths in it. */
export function renderProblem(
  analysis: ChartAnalysis,
  valuesSet: string,
  { error, stopped }: { error: string; stopped: boolean },
): Problem {
  const { instances } = analysis.program;
  const names = new Map(
    instances.flatMap(({ source, chart }) =>
      [...chart.files].map(([inside, file]): [string, string] => [source + inside, file.name]),
    ),
  );
  const pattern = new RegExp(
    String.raw`(?<![\w/.-])(${escapeRegExp(instances[0]?.source ?? '')}[^:"\n)]+?)(?=[:")\n]|$)(?::(\d+))?`,
    'g',
  );
  const first = [...error.matchAll(pattern)].find(([, name = '']) => names.has(name));
  const message = error.replace(pattern, (whole, name: string) => whole.replace(name, () => names.get(name) ?? name));
  return {
    message: stopped ? message : `${message}\n${nextStep(error, analysis)}`,
    quote: stopped ? undefined : message,
    valuesSet,
    file: names.get(first?.[1] ?? '') ?? null,
    line: Number(first?.[2]) || null,
  };
}
