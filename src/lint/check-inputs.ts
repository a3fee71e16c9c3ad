import { redactedInRun } from '../findings/redact.js';
import { secretsOfLogin } from '../findings/secret-sources.js';
import { checkCharts } from './charts.js';
import { together, type Checked } from './conclude.js';
import type { Inputs } from './inputs.js';
import { checkLive } from './live.js';
import { checkManifests } from './manifests.js';
import { checkReleases } from './releases.js';
import { selectCharts, type Selection } from './selection.js';
import type { Session } from './session.js';

async function checkByKind(session: Session, { charts, manifests, releases }: Inputs, selection?: Selection): Promise<Checked> {
  if (session.options.live) return checkLive(session);
  if (releases.length) return checkReleases(session, releases);
  return together(
    session.options,
    charts && (await checkCharts(session, charts, selection)),
    manifests.length ? await checkManifests(session, manifests) : undefined,
  );
}

/** The reports of all the inputs, before the baseline. */
export async function checkInputs(session: Session, inputs: Inputs, selection?: Selection): Promise<Checked> {
  if (inputs.charts && !session.options.live) selection ??= await selectCharts(session, inputs.charts);
  const checked = await checkByKind(session, inputs, selection);
  return { ...checked, reports: redactedInRun(checked.reports, secretsOfLogin(session.options)), excluded: selection?.excluded };
}
