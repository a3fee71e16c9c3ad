import { groupBy, remember } from '../base/collections.js';
import { escapeRegExp } from '../base/text.js';
import type { Way } from '../domain/literal-routes.js';
import type { Success } from '../render/experiment.js';
import { readsTurn } from '../template/loops.js';
import type { RenderLog } from './render-log.js';
import type { Target } from './target.js';

/** Whether the formulas say that a render gets to a target. */
type Arrival = 'yes' | 'no' | 'unknown';

const FILLER = /[\s"'\\]+/g;
const squeezed = (text: string): string => text.replace(FILLER, '');

/** Quoting and indentation may change on the way to the output. */
function loosely(words: string): RegExp {
  const parts = words.split(/[\s"'\\]+|(?=:)|(?<=:)/).filter(Boolean);
  return new RegExp(parts.map(escapeRegExp).join(String.raw`[\s"'\\]*`), 'g');
}

/** Tells which targets the renders have shown. The formulas only say which of several alike it is that the output holds. */
export class Sightings {
  private readonly alike: Map<string, Target[]>;
  private readonly patterns = new Map<string, RegExp>();
  private readonly verdicts = new Map<Success, Map<string, Set<Target>>>();

  constructor(
    private readonly log: RenderLog,
    targets: Target[],
  ) {
    this.alike = groupBy(targets, kindOf);
  }

  isShown(target: Target): boolean {
    const { literal, ways } = target;
    if (!literal) return this.log.outcomes.some((outcome) => this.shows(outcome, target));
    return this.log.seen.has(literal) || (this.log.seenInNotes.has(literal) && ways.every(({ entry }) => entry.isNotes));
  }

  /** As a last resort: the output has its text, though the formulas said no. They follow only the first turn of a loop. */
  isShownUnforeseen(target: Target): boolean {
    const { sign, origin, ways } = target;
    const alike = this.alike.get(kindOf(target)) ?? [];
    if (sign) return this.log.outcomes.some((outcome) => this.shownAmong(alike, outcome, 'unknown').includes(target));
    const site = origin && 'site' in origin ? origin.site : undefined;
    const text = site && !site.operand ? squeezed(site.source.text.slice(site.start, site.end)) : '';
    const isInLaterTurn = ({ render, written }: Success, { entry, guards }: Way): boolean =>
      guards.every((guard) => render.sourceMap.predictor.allows([guard]) !== false || readsTurn(guard.test)) &&
      squeezed(written.get(entry.name)?.join() ?? '').includes(text);
    return text !== '' && this.log.outcomes.some((outcome) => ways.some((way) => isInLaterTurn(outcome, way)));
  }

  shows(outcome: Success, target: Target): boolean {
    const { predictor, set } = outcome.render.sourceMap;
    if (target.over && target.over !== (set.base ?? set)) return false;
    if (!target.sign) {
      const writes = ({ entry }: Way): boolean => entry.isNotes || outcome.written.has(entry.name);
      return target.ways.some((way) => writes(way) && predictor.allows(way.guards) !== false);
    }
    const known = remember(this.verdicts, outcome, () => new Map<string, Set<Target>>());
    return remember(known, kindOf(target), () => new Set(this.shownAmong(this.alike.get(kindOf(target)) ?? [], outcome))).has(
      target,
    );
  }

  /** Of targets that write the same words in one template. */
  private shownAmong(targets: Target[], { render, written }: Success, whereRuledOut: Arrival = 'no'): Target[] {
    const [{ sign, ways: [way] = [] } = {}] = targets;
    const texts = (way && written.get(way.entry.name)) ?? [];
    const pattern = remember(this.patterns, sign?.words ?? '', () => loosely(sign?.words ?? ''));
    const count = texts.reduce((sum, text) => sum + (text.match(pattern)?.length ?? 0), 0);
    if (!count) return [];
    const reach = ({ ways }: Target): Arrival => {
      const answers = ways.map(({ guards }) => render.sourceMap.predictor.allows(guards));
      return answers.includes(true) ? 'yes' : answers.includes(undefined) ? 'unknown' : whereRuledOut;
    };
    const byReach = groupBy(targets, reach);
    const [certain = [], doubtful = []] = [byReach.get('yes'), byReach.get('unknown')];
    const open = [...certain, ...doubtful];
    if (!doubtful.length || count >= open.length) return open;
    const output = squeezed(texts.join('\n'));
    const contextOf = (target: Target): string => squeezed(target.sign?.context ?? '');
    const isOwn = (target: Target): boolean =>
      !open.some((other) => other !== target && contextOf(other).includes(contextOf(target)));
    return [...certain, ...doubtful.filter((target) => contextOf(target) && output.includes(contextOf(target)) && isOwn(target))];
  }
}

const kindOf = ({ ways, sign }: Target): string => `${ways[0]?.entry.name}\n${sign?.words}`;
