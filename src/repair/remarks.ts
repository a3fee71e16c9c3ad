import { unique } from '../base/text.js';
import type { LoadedChart } from '../chart/chart.js';
import type { Edit } from './edits.js';
import { declarationsOf, type Plan } from './plan.js';

/** What whoever ships the chart must know of the edits. */
export function remarksOn({ location, top }: LoadedChart, plans: Plan[], readmeRows: Edit[]): string[] {
  const ofKeys = declarationsOf(plans).map(({ chart, key, readmeRow }) => {
    const where = chart.folder ? ` of ${chart.name}` : '';
    const hasRow = readmeRows.some((row) => row === readmeRow());
    return `The value ${key}${where} is new${hasRow ? ', and has its row in the README' : ''}.`;
  });
  const version = "Left to you: raise the chart's version in Chart.yaml.";
  const upstream = `The patch's paths start at the folder that holds ${top.name}/. In the chart's repository, name that folder to "git apply --directory".`;
  return [...ofKeys, ...unique(plans.flatMap(({ remark }) => remark ?? [])), location.kind === 'folder' ? version : upstream];
}
