import { uniqueBy } from '../../base/collections.js';
import { formatPath, lastKey, type Path } from '../../base/json.js';
import type { RenderedChart } from '../../domain/rendered-chart.js';
import type { Range } from '../../sourcemap/key-search.js';
import { select } from '../../template/expand.js';
import type { Site } from '../../template/expression.js';
import type { Plan } from '../plan.js';
import { printsIn } from '../prints.js';
import { emptiedRow } from '../readme-row.js';
import type { Wording } from './field-phrase.js';
import { asOperand, asPipeline, type Phrase } from './phrase.js';
import { defaultValueAt, inFile } from './source-edits.js';
import { levelsAt, operandsIn } from './syntax.js';

/** A part of the default's text, and what is to stand there. */
export interface Substitution extends Range {
  wording: Wording;
}

/** Empties a default, and gives each action that reads it the computed text as its fallback. */
export function emptiedDefault(
  render: RenderedChart,
  key: Path,
  text: string,
  parts: Substitution[],
  verb: string,
): Plan | undefined {
  const { program } = render.analysis;
  const value = defaultValueAt(render, key);
  if (!value || /\s/.test(text)) return undefined;

  const computedAt = (site: Site): Phrase | undefined => {
    const phrase: Phrase = [];
    let at = 0;
    for (const { start, end, wording } of parts.toSorted((a, b) => a.start - b.start)) {
      const pieces = wording(site);
      if (!pieces) return undefined;
      phrase.push({ text: text.slice(at, start) }, ...pieces);
      at = end;
    }
    return [...phrase, { text: text.slice(at) }].filter((piece) => !('text' in piece) || piece.text);
  };

  const sites = [...program.files.values()].flatMap((file) => printsIn(program, file)).map(({ site }) => site);
  const readers = sites.flatMap((site) => {
    if (!site.source.text.slice(site.start, site.end).includes(lastKey(key))) return [];
    const node = levelsAt(site.source, site.start).at(-1)?.node;
    return (node?.type === 'action' ? operandsIn(node.pipeline) : []).flatMap(({ operand, command }) => {
      const base =
        operand.type === 'field' ? site.dot : operand.type === 'variable' && operand.name === '$' ? site.dollar : undefined;
      const isRead = base && 'fields' in operand && select(base, operand.fields) === program.keys.at(key).read;
      return isRead ? [{ site, operand, isAlone: command.operands.length === 1 }] : [];
    });
  });
  const edits = uniqueBy(readers, ({ operand }) => operand).map(({ site, operand: { start, end }, isAlone }) => {
    const computed = computedAt(site);
    const pipeline = computed && `${site.source.text.slice(start, end)} | default ${asOperand(asPipeline(computed, verb))}`;
    return pipeline ? inFile(render, site.source, [{ start, end, text: isAlone ? pipeline : `(${pipeline})` }]) : undefined;
  });
  if (!edits.length || !edits.every((each) => each !== undefined)) return undefined;
  const { file, start, end, path } = value;
  const chart = program.owners.get(file);
  return {
    edits: [...edits.flat(), { file, start, end, text: '""', value: path }],
    readmeRow: () => chart && emptiedRow(chart, formatPath(path), program.markers.restore(text)),
    remark: `The default of ${formatPath(key)} is now empty, which stands for the Service's own address.`,
  };
}
