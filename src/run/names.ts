import { installationOf } from '../domain/rendered-chart.js';
import type { Explorer } from '../explore/explorer.js';
import { compareReleases, otherReleaseName } from '../explore/other-release.js';
import type { RenderLog } from '../explore/render-log.js';
import { hostSubjects } from '../facts/hosts.js';
import type { LocatedViolation } from '../findings/located.js';
import { exploredSet } from '../values/values-set.js';
import type { Assessor } from './assessor.js';

/** Renders under a second release name, if a host may depend on the name, and judges the hosts of both side by side. */
export async function compareInstallations(explorer: Explorer, log: RenderLog, assessor: Assessor): Promise<LocatedViolation[]> {
  const [render] = log.renders;
  const text = render && otherReleaseName(render);
  if (!render || !text) return [];
  const set = exploredSet(render.set, [...render.set.changes, { kind: 'release-name', text }]);
  const [outcome] = await explorer.renderAside([set]);
  if (!outcome?.ok) return [];
  const compared = hostSubjects(installationOf(render), compareReleases(render, outcome.render)).filter(
    ({ facts }) => facts.otherRelease,
  );
  // Where the host is sound under the usual name, it takes the other to show the fault.
  return assessor
    .ofSubjects(compared, render)
    .map((violation) => (violation.subject.facts.service ? { ...violation, set } : violation));
}
