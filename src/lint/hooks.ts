import type { LoadedChart } from '../chart/chart.js';
import type { Job } from '../check/job.js';
import type { Cluster, Unit } from '../check/unit.js';
import type { Subject } from '../facts/subject.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { LocatedViolation } from '../findings/located.js';
import type { CheckedRelease } from '../releases/install/render.js';
import type { Kustomize } from '../tools/kustomize.js';

/** What a caller that wants more than findings adds to a run. The cache answers only where none of `inspect` is set. */
export interface Hooks {
  inspect?: {
    /** In place of the check of each chart. */
    chart?: (job: Job, loaded: LoadedChart) => Promise<ChartReport>;
    /** Is shown each release that rendered. */
    release?: (checked: CheckedRelease, kustomize: Kustomize) => Promise<void>;
    /** Is shown each cluster of manifests or releases, before it is judged. */
    cluster?: (cluster: Cluster, destination: string) => void;
    /** Is shown each file or release once it is judged, with the path of its report. */
    unit?: (path: string, unit: Unit, subjects: Subject[], violations: LocatedViolation[]) => void;
  };
  onProgress?: (text: string) => void;
}
