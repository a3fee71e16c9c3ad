import { formatPath, walk } from '../base/json.js';
import { unique } from '../base/text.js';
import { passagesOf } from '../cluster/passages.js';
import type { Resources } from '../cluster/resources.js';
import { roleOf } from '../facts/pod-role.js';
import { ADDED_POLICY } from './policy-repair.js';

export interface Output {
  text: string;
  resources: Resources;
}

/** Every value of a render by its place, with Secrets decoded and certificates reduced to their names. */
type Contents = Map<string, string>;

const PEM = /-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----/g;

function contentsOf({ manifests }: Resources): Contents {
  const contents: Contents = new Map();
  for (const [index, manifest] of manifests.entries()) {
    walk(manifest.body, (value, path) => {
      if (typeof value !== 'object' || value === null || !Object.keys(value).length)
        contents.set(`${index} ${formatPath(path)}`, JSON.stringify(value));
    });
    for (const { path, text, form } of passagesOf(manifest)) {
      const place = `${index} ${formatPath(path)}`;
      if (form === 'certificate') contents.set(`${place} names`, `${contents.get(`${place} names`) ?? ''} ${text}`);
      else if (form === 'decoded' && text)
        contents.set(`${place} decoded`, (contents.get(`${place} decoded`) ?? '') + text.replace(PEM, 'PEM'));
    }
  }
  return contents;
}

/** The places of the policies that a fix may add. */
function addablePolicies(resources: Resources): Set<string> {
  const indexes = new Map(resources.manifests.map((manifest, index) => [manifest, index]));
  const pods = resources.pods.filter(
    (pod) => pod.spec.hostNetwork === true && pod.spec.dnsPolicy === ADDED_POLICY && roleOf(resources, pod) === 'workload',
  );
  return new Set(pods.map(({ manifest, path }) => `${indexes.get(manifest)} ${formatPath([...path, 'dnsPolicy'])}`));
}

const domainsIn = (text = ''): string => (text.match(/\.svc\b[\w.-]*|cluster\\*\.local\b/gi) ?? []).join();

/** Whether `after` is `before`, but for what differs between `before` and `again`: two renders of the same chart. */
export function isSameOutput(before: Output, again: Output, after: Output): boolean {
  const [old, fresh] = [contentsOf(before.resources), contentsOf(after.resources)];
  const added = new Set([...addablePolicies(after.resources)].filter((place) => !old.has(place)));
  // A policy that the chart's own overrides leaves no trace in the parsed pod, but a strict API server refuses the repeated key.
  if (policiesIn(after) - policiesIn(before) > added.size) return false;
  return isSameContents(old, again === before ? old : contentsOf(again.resources), fresh, added);
}

const policiesIn = ({ text }: Output): number => text.match(/^[ \t]*dnsPolicy:/gm)?.length ?? 0;

function isSameContents(before: Contents, again: Contents, after: Contents, added: Set<string>): boolean {
  const hasRandomKeys = [...before.keys()].some((place) => !again.has(place));
  return unique([...before.keys(), ...after.keys()]).every((place) => {
    const [old, repeated, fresh] = [before.get(place), again.get(place), after.get(place)];
    if (old === fresh) return true;
    if (old === undefined) return added.has(place) || (hasRandomKeys && !domainsIn(fresh));
    if (old === repeated) return false;
    // In a text that is partly random, what an edit touches must still be the same.
    return domainsIn(old) === domainsIn(fresh);
  });
}
