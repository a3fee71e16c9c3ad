import { formatPath, walk } from '../base/json.js';
import { unique } from '../base/text.js';
import { roleOf } from '../facts/pod-role.js';
import { passagesOf } from '../resources/passages.js';
import type { Resources } from '../resources/resources.js';
import { ADDED_POLICY } from './policy-repair.js';

/** Every value of a render by its place, with Secrets decoded and certificates reduced to their names. */
export type Contents = Map<string, string>;

const PEM = /-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----/g;

export function contentsOf({ manifests }: Resources): Contents {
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
export function addablePolicies(resources: Resources): string[] {
  const pods = resources.pods.filter(
    (pod) => pod.spec.hostNetwork === true && pod.spec.dnsPolicy === ADDED_POLICY && roleOf(resources, pod) === 'workload',
  );
  return pods.map(({ manifest, path }) => `${resources.manifests.indexOf(manifest)} ${formatPath([...path, 'dnsPolicy'])}`);
}

const domainsIn = (text = ''): string => (text.match(/\.svc\b[\w.-]*|cluster\\*\.local\b/gi) ?? []).join();

/** Whether `after` is `before`, but for what differs between `before` and `again`: two renders of the same chart. */
export function isSameOutput(before: Contents, again: Contents, after: Contents, addable: string[]): boolean {
  const hasRandomKeys = [...before.keys()].some((place) => !again.has(place));
  return unique([...before.keys(), ...after.keys()]).every((place) => {
    const [old, repeated, fresh] = [before.get(place), again.get(place), after.get(place)];
    if (old === fresh) return true;
    if (old === undefined) return addable.includes(place) || (hasRandomKeys && !domainsIn(fresh));
    if (old === repeated) return false;
    // In a text that is partly random, what an edit touches must still be the same.
    return domainsIn(old) === domainsIn(fresh);
  });
}
