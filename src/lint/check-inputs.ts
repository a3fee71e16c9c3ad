import { checkCharts } from './charts.js';
import { together, type Checked } from './conclude.js';
import type { Inputs } from './inputs.js';
import { checkLive } from './live.js';
import { checkManifests } from './manifests.js';
import { checkReleases } from './releases.js';
import { selectCharts, type Selection } from './selection.js';
import type { Session } from './session.js';

/** The reports of all the inputs, before the baseline. */
export async function checkInputs(
  session: Session,
  { charts, manifests, releases }: Inputs,
  selection?: Selection,
): Promise<Checked> {
  if (session.options.live) return checkLive(session);
  if (releases.length) return checkReleases(session, releases);
  selection ??= charts && (await selectCharts(session, charts));
  const checked = together(
    session.options,
    charts && (await checkCharts(session, charts, selection)),
    manifests.length ? await checkManifests(session, manifests) : undefined,
  );
  return { ...checked, excluded: selection?.excluded };
}
