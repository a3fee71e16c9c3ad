import type { LookUp } from '../lookup/account.js';
import { printable } from './escape.js';

const TOPIC_WIDTH = 10;

/** `destination` names the cluster, where releases go to several. */
export function lookUpText({ from, name, port, steps, answer, outcome }: LookUp, destination = ''): string {
  const nameWidth = Math.max(0, ...steps.map((step) => step.name?.length ?? 0));
  const rows = steps.map(({ topic, name: tried, text }, index) => {
    const label = topic === steps[index - 1]?.topic ? '' : topic;
    return `  ${label.padEnd(TOPIC_WIDTH)}${tried === undefined ? '' : `${tried.padEnd(nameWidth)}  `}${text}`;
  });
  const faults = steps.flatMap(({ fault }) =>
    fault ? [`It fails: ${fault.reason}.`, ...fault.remedies.map((remedy) => `  ${'fix'.padEnd(TOPIC_WIDTH)}${remedy}`)] : [],
  );
  const verdict = {
    answered: [`It is answered by ${answer}.`],
    failed: faults,
    unknown: ['It cannot be told from what this user may list.'],
  };
  const heading = `${from}${destination && ` on ${destination}`} looks up ${name}${port === undefined ? '' : `:${port}`}`;
  return [heading, '', ...rows, ...(rows.length ? [''] : []), ...verdict[outcome]].map((line) => `${printable(line)}\n`).join('');
}
