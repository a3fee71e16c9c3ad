import { Secrets } from '../base/secrets.js';
import { textOf, type Position } from '../base/text-file.js';
import { checkChart } from '../check/check.js';
import { findTextOf, type FieldRef } from '../cluster/field-ref.js';
import type { Resources } from '../cluster/resources.js';
import type { Subject } from '../facts/subject.js';
import type { LocatedViolation } from '../findings/located.js';
import { violationsOf } from '../installer/wrong-domains.js';
import type { Hooks } from '../lint/hooks.js';
import { secretsOf } from '../releases/install/placing.js';
import { pathOf, type CheckedRelease } from '../releases/install/render.js';
import { restsOnUnknown } from '../releases/install/secrets.js';
import { spanOf } from '../releases/sites.js';

/** A chart, a release or a file of manifests, with all that the rules were shown of it and what they found. */
export interface Judged {
  /** That of its report. */
  path: string;
  subjects: { subject: Subject; valuesSet: string | null }[];
  violations: LocatedViolation[];
  secrets: Secrets;
  /** Where a field is written, and what is installed with it. Unknown for a render that was made only to compare. */
  placeOf: (field: FieldRef) => { position: Position; resources: Resources } | undefined;
}

/** A line of someone else's chart says little: its values, or else the release, are what the repository has. */
function inGit({ release, values }: CheckedRelease, position: Position, field: FieldRef): Position {
  if (position.file === values.file) return values.inGit(position).position;
  if (release.chart.kind === 'local' && !position.file.archive) return position;
  const offset = field.text?.includes('.') ? findTextOf(field, textOf(values.file), 0) : undefined;
  return offset === undefined
    ? spanOf(release.site)
    : values.inGit({ file: values.file, offset, length: field.text?.length ?? 0 }).position;
}

/** Hooks that show `take` every input of a run, in the same shape whichever way it came. */
export function watchingInputs(take: (judged: Judged) => void): Hooks['inspect'] {
  const releases = new Map<string, CheckedRelease>();
  let resources: Resources;
  return {
    chart: async (job, loaded) => {
      const subjects: Judged['subjects'] = [];
      const check = await checkChart(job, loaded, (subject, valuesSet) => subjects.push({ subject, valuesSet }));
      const violations = violationsOf(check);
      const all = new Set([...check.renders, ...violations.flatMap(({ broken }) => broken?.fails.render ?? [])]);
      const renders = new Map(
        [...all].flatMap((render) => render.resources.manifests.map((manifest) => [manifest, render] as const)),
      );
      take({
        path: loaded.location.label,
        subjects,
        violations,
        secrets: check.secrets,
        placeOf: (field) => {
          const render = renders.get(field.manifest);
          return render && { position: render.sourceMap.locate(field).position, resources: render.resources };
        },
      });
      return check.report;
    },
    release: async (checked) => void releases.set(pathOf(checked.release), checked),
    cluster: (cluster) => void ({ resources } = cluster),
    unit: (path, unit, subjects, violations) => {
      const release = releases.get(path);
      take({
        path,
        subjects: subjects.map((subject) => ({ subject, valuesSet: null })),
        violations: [...violations, ...(release?.domain ? violationsOf(release.check) : [])].filter(
          (each) => !restsOnUnknown(each),
        ),
        secrets: new Secrets(...(release ? [release.check.secrets, secretsOf(release)] : []), unit.secrets ?? new Secrets()),
        placeOf: (field) => {
          const { position } = unit.sourceMap.locate(field);
          return { position: release ? inGit(release, position, field) : position, resources };
        },
      });
    },
  };
}
