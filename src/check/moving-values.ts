import { asMap, asText, getIn, mapStrings, parsePath, setIn, type JsonMap, type Path } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import { literalOf } from '../domain/domain-subjects.js';
import { inForm } from '../domain/domain-values.js';
import type { Subject } from '../facts/subject.js';
import { outsideLists } from '../values/changes.js';
import { type Check } from './check.js';

/** The values that give `domain` to these subjects of a check. */
export function overridesFor({ analysis, renders: [render] }: Check, mismatches: Subject[], domain: string): JsonMap {
  if (!analysis || !render) return {};
  const { set } = render;
  const { markers } = analysis.program;
  const changed: Path[] = [];
  let moved = set.world.values;
  const change = (path: Path, value: string): void => {
    // A `--set` flag wins over any file, and what it holds is not ours to print.
    if (set.layers.some(({ isFlag, values }) => isFlag && getIn(values, outsideLists(path)) !== undefined)) return;
    moved = asMap(setIn(moved, path, value));
    changed.push(path);
  };

  const shown = new Set(mismatches.flatMap(({ facts }) => (facts.origin === 'domain-value' ? [facts.keys].flat() : [])));
  for (const value of analysis.domains.values) {
    const isDefault = markers.markersIn(asText(getIn(set.world.values, value.path))).length > 0;
    const isEmpty = (value.isCommented || (value.isDeclared && value.hasFallback)) && !getIn(set.world.values, value.path);
    if (shown.has(value.key) || (value.isRead && (isDefault || isEmpty))) change(value.path, inForm(value, domain));
  }
  for (const subject of mismatches.filter(({ facts }) => facts.origin !== 'domain-value')) {
    const { facts } = subject;
    const literal = literalOf(subject);
    const old = literal
      ? String.raw`${literal.marker}(\\*)\.local`
      : String.raw`(?<=\.svc\.)${escapeRegExp(asText(facts.domain))}()(?![\w-])`;
    for (const path of [facts.keys].flat().map((key) => parsePath(asText(key)))) {
      change(
        path,
        asText(getIn(moved, path)).replace(new RegExp(old, 'gi'), (_, escape: string) => domain.replaceAll('.', `${escape}.`)),
      );
    }
  }
  const overrides = changed
    .map(outsideLists)
    .reduce<JsonMap>((tree, path) => asMap(setIn(tree, path, getIn(moved, path) ?? null)), {});
  return asMap(mapStrings(overrides, (text) => markers.restore(text)));
}
