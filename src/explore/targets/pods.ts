import { constantText } from '../../template/expression.js';
import { Predictor } from '../../template/predict.js';
import { toTargets, type Target } from '../target.js';
import type { TargetContext } from './context.js';
import { anyOf, kindLine, WORKLOAD_KINDS } from './patterns.js';
import { holdsNoPod } from './template-kinds.js';
import { describeMatch, withMasks, type TextSearch } from './text.js';

/** Every pod spec and StatefulSet, where a rule judges those. */
export function podSearches(context: TargetContext): TextSearch[] {
  const judges = (kind: string): boolean => context.rules.some(({ subject }) => subject === kind);
  return [...(judges('pod') ? [podSearch(context)] : []), ...(judges('statefulset') ? [statefulSetSearch(context)] : [])];
}

const asWhole = (targets: Target[]): Target[] => targets.map((target) => ({ ...target, isWhole: true }));

function podSearch({ masks }: TargetContext): TextSearch {
  const containers = /^\s*containers:/m;
  const kinds = anyOf(WORKLOAD_KINDS.map(kindLine));
  return {
    pattern: anyOf([containers.source, kinds.source]),
    skips: holdsNoPod,
    targetsOf: (entry, routes) => {
      // A spec that is built as a dict, or lies in the values, has no line of its own.
      const written = routes.filter(({ target }) => containers.test(constantText(target) ?? ''));
      const targets = toTargets(
        entry,
        written.length ? written : routes,
        describeMatch(written.length ? containers : kinds, 'pod spec'),
      );
      return asWhole(withMasks(targets, masks.ofPod(entry)));
    },
  };
}

function statefulSetSearch({ masks, analysis }: TargetContext): TextSearch {
  const pattern = anyOf([kindLine('StatefulSet'), '^ {2}serviceName:']);
  const keeps = masks.ofStatefulSet(new Predictor(analysis.sets[0].world));
  return {
    pattern,
    skips: holdsNoPod,
    targetsOf: (entry, routes) => asWhole(withMasks(toTargets(entry, routes, describeMatch(pattern, 'StatefulSet')), keeps)),
  };
}
