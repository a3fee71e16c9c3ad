import type { LoadedChart } from '../chart/chart.js';
import type { Edit } from './edits.js';
import { declarationsOf, type Repair } from './plan.js';

/** What the edits leave to whoever ships the chart. */
export function remarksOn({ location, top }: LoadedChart, repairs: Repair[], readmeRows: Edit[]): string[] {
  const ofKeys = declarationsOf(repairs).map(({ chart, key, readmeRow }) => {
    const where = chart === top ? '' : ` of ${chart.name}`;
    const hasRow = readmeRows.some((row) => row === readmeRow());
    return (
      `The value ${key}${where} is new${hasRow ? ', and has its row in the README' : ''}. ` +
      '"helm upgrade --reuse-values" will not see its default: tell users to set it, or to pass --reset-then-reuse-values.'
    );
  });
  const version = "Left to you: raise the chart's version in Chart.yaml.";
  const upstream = `The patch's paths start at the folder that holds ${top.name}/. In the chart's repository, name that folder to "git apply --directory".`;
  return [...ofKeys, location.kind === 'folder' ? version : upstream];
}
