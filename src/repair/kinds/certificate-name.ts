import { asText } from '../../base/json.js';
import { escapeRegExp, lineEnd, lineStart } from '../../base/text.js';
import type { Manifest } from '../../cluster/manifest.js';
import { serviceOf } from '../../cluster/resolve.js';
import type { RenderedChart } from '../../domain/rendered-chart.js';
import { eachExpr, type Site } from '../../template/expression.js';
import { nameWording, namespaceWording } from '../broken-parts.js';
import { keyPlaceOf, type Wording } from '../code/field-phrase.js';
import { asOperand, asPipeline, asTemplate, type Phrase } from '../code/phrase.js';
import { inFile } from '../code/source-edits.js';
import { functionOf, levelsAt, operandsIn } from '../code/syntax.js';
import { splitAtWords, type Difference } from '../differences.js';
import { lineEndOf, type Edit } from '../edits.js';
import { UNREACHED, type RepairKind } from '../plan.js';

const GENERATOR = /\bgen(?:Self)?SignedCert(?:WithKey)?\b/g;

/** Adds the name, written as its Service's is, to a certificate of cert-manager's or of Helm's making. */
export const certificateNameRepair: RepairKind = {
  handles: ({ rule, severity }) => rule.id === 'certificate-missing-name' && severity !== 'note',
  isUnsafe: true,
  plan({ subject, set, field }, { renders }) {
    const render = renders.find((each) => each.set === set);
    if (!render || !field) return UNREACHED;
    const { manifest } = field;
    const host = asText(subject.facts.host);
    const wording = hostWording(render, host, manifest.namespace);
    if (!wording) return 'the name is not that of a Service of the chart';
    const found =
      manifest.kind === 'Certificate'
        ? [addedToResource(render, manifest, wording)]
        : addedToGenerators(render, manifest, wording);
    // One generated certificate may go into several resources.
    const accountsFor = (difference: Difference): boolean =>
      manifest.kind === 'Certificate'
        ? difference.manifest.source === manifest.source && difference.path.includes('dnsNames')
        : onlyGainsWords(difference);
    const remark = `The certificate of ${manifest.kind}/${manifest.name} now also lists ${host}, and is issued anew.`;
    const plans = found.flatMap((edits) => (edits ? { edits, remark, accountsFor } : []));
    return plans.length ? plans : 'its names are not a list that a template writes out';
  },
};

function onlyGainsWords({ before, after }: Difference): boolean {
  const words = new Set(splitAtWords(after));
  return before !== undefined && splitAtWords(before).every((word, index) => index % 2 === 0 || words.has(word));
}

function hostWording(render: RenderedChart, host: string, from: string): Wording | undefined {
  const service = serviceOf(render.resources, host.replace(/^\*\./, ''), from);
  if (!service) return undefined;
  const pattern = new RegExp(`^(.*\\.)??${escapeRegExp(service.name)}(\\.${escapeRegExp(service.namespace)})?(\\..*)?$`);
  const [, before = '', hasNamespace, after = ''] = pattern.exec(host) ?? [];
  return (to) => {
    const name = nameWording(render, service)?.(to);
    const namespace = hasNamespace ? namespaceWording(render, service)?.(to) : [];
    const phrase: Phrase = [
      { text: before },
      ...(name ?? []),
      { text: hasNamespace ? '.' : '' },
      ...(namespace ?? []),
      { text: after },
    ];
    return name && namespace && phrase.filter((piece) => !('text' in piece) || piece.text);
  };
}

function addedToResource(render: RenderedChart, manifest: Manifest, wording: Wording): Edit[] | undefined {
  const listed = keyPlaceOf(render, manifest, ['spec', 'dnsNames']);
  const place = listed ?? keyPlaceOf(render, manifest, ['spec', 'secretName']);
  const phrase = place && wording(place);
  if (!place || !phrase) return undefined;
  const { source, start } = place;
  const { text } = source;
  const inserted = (at: number, added: string): Edit[] | undefined =>
    inFile(render, source, [{ start: at, end: at, text: added }]);
  const [flow, isEmpty] = /^dnsNames:\s*\[(?=(\s*\])?)/.exec(text.slice(start)) ?? [];
  if (flow) return inserted(start + flow.length, `"${asTemplate(phrase)}"${isEmpty ? '' : ', '}`);
  const indent = text.slice(lineStart(text, start), start);
  const end = start + text.slice(start, lineEnd(text, start)).trimEnd().length;
  const [, dash = `${indent}  - `, quote = ''] = (listed && /\n([ \t]*- )(["']?)/.exec(text.slice(end))) || [];
  const mark = quote || (asTemplate(phrase).startsWith('*') ? '"' : '');
  const lines = [...(listed ? [] : [`${indent}dnsNames:`]), dash + mark + asTemplate(phrase) + mark];
  return indent.trim() ? undefined : inserted(end, lines.map((line) => lineEndOf(text) + line).join(''));
}

/** For each call that may have made the certificate, the name added to its third argument. */
function addedToGenerators(render: RenderedChart, manifest: Manifest, wording: Wording): (Edit[] | undefined)[] {
  const sites = new Map<Site['source'], Site>();
  const entry = render.sourceMap.entryOf(manifest);
  eachExpr(entry ? [entry.output] : [], (expr) => {
    const site = expr.kind === 'print' || expr.kind === 'constant' ? expr.site : undefined;
    if (site && !sites.has(site.source)) sites.set(site.source, site);
  });
  return [...sites].flatMap(([source, { dollar }]) =>
    [...source.text.matchAll(GENERATOR)].map(({ index: start }) => {
      const levels = levelsAt(source, start);
      const node = levels.at(-1)?.node;
      const call = node?.type === 'action' ? operandsIn(node.pipeline).find(({ operand }) => operand.start === start) : undefined;
      const names = call?.command.operands[3];
      const isRebound = levels.some((level) => level.node.type === 'with' || level.node.type === 'range');
      const phrase = wording({ source, start, dollar, dot: isRebound ? undefined : dollar });
      if (!names || !phrase) return undefined;
      const name = asOperand(asPipeline(phrase));
      const written = source.text.slice(names.start, names.end);
      const [list, piped] = names.type === 'group' ? names.pipeline.commands : [];
      if (list && !piped && functionOf(list) === 'list')
        return inFile(render, source, [{ start: list.end, end: list.end, text: ` ${name}` }]);
      return inFile(render, source, [
        { start: names.start, end: names.end, text: written === 'nil' ? `(list ${name})` : `(append ${written} ${name})` },
      ]);
    }),
  );
}
