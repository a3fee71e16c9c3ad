import { remember } from '../base/collections.js';
import { asMap, mapStrings, type JsonMap } from '../base/json.js';
import { isFieldRef, type Subject } from '../facts/subject.js';
import type { ChartReport } from '../findings/chart-report.js';
import { redactor, type Redact } from '../findings/redact.js';
import type { SubjectListener } from '../run/assessor.js';
import { checkManifests } from '../run/check-manifests.js';
import { checkChart } from '../run/check.js';
import type { Job } from '../run/job.js';
import type { Inspect } from '../run/run.js';

/** Nothing from a Secret is shown but the names of hosts. */
function publicFacts({ kind, facts }: Subject): JsonMap | undefined {
  if (kind === 'resource' && facts.kind === 'Secret') return { ...facts, data: undefined, stringData: undefined };
  const isFromSecret = (kind === 'host' || kind === 'name') && String(facts.resource).startsWith('Secret/');
  return isFromSecret && !facts.isServiceName ? undefined : facts;
}

/** Adds each distinct subject to the listing of `label`. */
function lister(listings: Map<string, JsonMap[]>, label: string, redact: Redact): SubjectListener {
  const listed = new Set<string>();
  return (subject, valuesSet) => {
    const json = JSON.stringify(publicFacts(subject));
    if (!json || listed.has(`${subject.kind} ${json}`)) return;
    listed.add(`${subject.kind} ${json}`);
    const entry = { chart: label, valuesSet, subject: subject.kind, facts: JSON.parse(json) as JsonMap };
    remember(listings, label, () => []).push(asMap(mapStrings(entry, redact)));
  };
}

/** Checks charts, and gathers their subjects into `listings` by chart. */
export function listSubjects(listings: Map<string, JsonMap[]>): Inspect {
  return async (job, loaded) => {
    const { report } = await checkChart(job, loaded, lister(listings, loaded.location.label, redactor(job.settings, loaded.top)));
    return { ...report, findings: [] };
  };
}

export function listManifestSubjects(listings: Map<string, JsonMap[]>): (job: Job, paths: string[]) => Promise<ChartReport[]> {
  const listers = new Map<string, SubjectListener>();
  const listen: SubjectListener = (subject, valuesSet) => {
    const file = isFieldRef(subject.anchor) ? subject.anchor.manifest.source : subject.anchor.file.name;
    remember(listers, file, () => lister(listings, file, (text) => text))(subject, valuesSet);
  };
  return async (job, paths) => (await checkManifests(job, paths, listen)).map((report) => ({ ...report, findings: [] }));
}
