import { explores } from '../../rules/rule.js';
import { miscountedFormat } from '../../template/miscounted.js';
import { toTargets } from '../target.js';
import type { TargetContext } from './context.js';
import type { TextSearch } from './text.js';

/** A `printf` that miscounts the parts of a name. */
const MISCOUNTED: TextSearch = {
  matches: (expr) => miscountedFormat(expr) !== undefined,
  targetsOf: (entry, routes) => toTargets(entry, routes, () => ({ what: 'printf', words: '%!' })),
};

export const printfSearches = ({ rules }: TargetContext): TextSearch[] => (explores(rules, 'printf') ? [MISCOUNTED] : []);
