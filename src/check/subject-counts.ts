import { resourceName } from '../cluster/manifest.js';
import { isFieldRef, type Subject } from '../facts/subject.js';
import type { Counts } from '../findings/chart-report.js';

/** Counts what the rules were shown, for the summary. What several renders show counts once. */
export class SubjectCounts {
  private readonly pods = new Set<string>();
  private readonly names = new Set<unknown>();

  add(subject: Subject): void {
    if (subject.kind === 'host') this.names.add(subject.facts.shape);
    if (subject.kind !== 'pod' || !isFieldRef(subject.anchor)) return;
    const { manifest, path } = subject.anchor;
    this.pods.add([manifest.source, manifest.namespace, resourceName(manifest), ...path].join('\n'));
  }

  get totals(): Counts {
    return { pods: this.pods.size, names: this.names.size };
  }
}
