import { asMap, mapStrings, type JsonMap } from '../base/json.js';
import { checkChart } from '../run/check.js';
import { redactor } from '../findings/redact.js';
import type { Inspect } from '../run/run.js';
import type { Subject } from '../facts/subject.js';

/** Nothing from a Secret is shown but the names of hosts. */
function publicFacts({ kind, facts }: Subject): JsonMap | undefined {
  if (kind === 'resource' && facts.kind === 'Secret') return { ...facts, data: undefined, stringData: undefined };
  const isFromSecret = (kind === 'host' || kind === 'name') && String(facts.resource).startsWith('Secret/');
  return isFromSecret && !facts.isServiceName ? undefined : facts;
}

/** Checks charts, and gathers each distinct subject into `listings` by chart. */
export function listSubjects(listings: Map<string, JsonMap[]>): Inspect {
  return async (job, loaded) => {
    const redact = redactor(job.settings, loaded.top);
    const listed = new Map<string, JsonMap>();
    const { report } = await checkChart(job, loaded, (subject, valuesSet) => {
      const json = JSON.stringify(publicFacts(subject));
      const identity = `${subject.kind} ${json}`;
      if (!json || listed.has(identity)) return;
      listed.set(
        identity,
        asMap(
          mapStrings(
            { chart: loaded.location.label, valuesSet, subject: subject.kind, facts: JSON.parse(json) as JsonMap },
            redact,
          ),
        ),
      );
    });
    listings.set(loaded.location.label, [...listed.values()]);
    return { ...report, findings: [] };
  };
}
