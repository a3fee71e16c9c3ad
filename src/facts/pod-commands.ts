import { asMaps, asText, type JsonMap } from '../base/json.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { mask, VARIABLE } from '../cluster/host-names.js';
import { passagesReadBy } from '../cluster/pod-inputs.js';
import { commandLine, type Pod } from '../cluster/pod-specs.js';
import type { Resources } from '../cluster/resources.js';
import { isInComment } from '../cluster/text-context.js';

const SETS_HOSTNAME =
  /(?:^|[;&|(]|\b(?:then|do|sudo|exec)\s)[ \t]*(?:(?:\/usr)?\/s?bin\/)?(hostname[ \t]+(?![-|;&)<>#`=:\\]|\d?>)[^\s;&|)]+)/m;

/** A call of nslookup in text whose variables are masked: what tests it, its name, and the operator after it. */
const NSLOOKUP =
  /(\b(?:until|while|if)[ \t!(]{1,8})?(?:\/[\w/]{1,20}\/)?\bnslookup(?:[ \t]+-\S+)*[ \t]+["']?([\w§.-]+)(?:[<>]&|&>|[^\n;&|]){0,200}(&&|\|\|?)?/dg;

const hasLoop = (script: string): boolean => /\b(?:until|while|for)\b/.test(script) && /\bdone\b/.test(script);

export function hostnameCommand(resources: Resources, pod: Pod): FieldRef | undefined {
  for (const { path, container } of pod.containers) {
    const words = commandLine(container);
    const isDirect = /(?:^|\/)hostname$/.test(words[0] ?? '');
    const text = SETS_HOSTNAME.exec(words.join(isDirect ? ' ' : '\n'))?.[1];
    if (text) return { manifest: pod.manifest, path: [...path, container.command ? 'command' : 'args'], text };
  }
  for (const { manifest, path, text: script } of passagesReadBy(resources, pod)) {
    const text = script.startsWith('#!') && SETS_HOSTNAME.exec(script.replace(/^\s*#.*/gm, ''))?.[1];
    if (text) return { manifest, path, text };
  }
  return undefined;
}

/** BusyBox has had a resolver of its own in nslookup since 1.29, and Alpine has built that in since 3.12. */
function hasOwnResolver(image: string): boolean {
  const [, name, major, minor] = /(?:^|\/)(busybox|alpine)(?::v?(\d+)\.(\d+)[^/]*|[:@][^/]*)?$/.exec(image) ?? [];
  if (!name || major === undefined) return name !== undefined;
  return Number(major) * 1000 + Number(minor) >= (name === 'busybox' ? 1029 : 3012);
}

/** With the variables that the container's env sets to a plain text replaced. */
function withEnv(text: string, container: JsonMap): string {
  const valueOf = (name: string): string => asText(asMaps(container.env).findLast((entry) => entry.name === name)?.value);
  return text.replace(/\$[({]?(\w+)[)}]?/g, (variable, name: string) => valueOf(name) || variable);
}

/** Whether the name resolves only through the search list. */
function isPartial(resources: Resources, name: string): boolean {
  if (name.endsWith('.svc')) return true;
  if (name.includes(VARIABLE) || name.includes('.svc.') || name.endsWith('.')) return false;
  return name.includes('.') ? resources.isServiceName(name) : name !== 'localhost';
}

/** The partial names that a loop looks up with BusyBox's nslookup, going by its exit code. */
export function busyBoxLookups(resources: Resources, pod: Pod): { name: string; field: FieldRef }[] {
  return pod.containers
    .filter(({ container }) => hasOwnResolver(asText(container.image)))
    .flatMap((each) =>
      passagesReadBy(resources, { ...pod, containers: [each] })
        .filter(({ text }) => text.includes('nslookup') && hasLoop(text) && !text.includes('bind-tools'))
        .flatMap(({ manifest, path, text }) =>
          [...mask(text).matchAll(NSLOOKUP)].flatMap(({ index, indices, 1: keyword, 3: operator }) => {
            const written = text.slice(...(indices?.[2] ?? []));
            const name = withEnv(written, each.container);
            const isTested = operator !== '|' && Boolean(keyword ?? operator);
            if (!isTested || isInComment(text, index) || !isPartial(resources, mask(name).toLowerCase())) return [];
            const earlierInField = text
              .slice(0, indices?.[2]?.[0])
              .match(/\bnslookup\b/g)
              ?.slice(1).length;
            return [{ name, field: { manifest, path, text: 'nslookup', earlierInField, earlierInManifest: earlierInField } }];
          }),
        ),
    );
}
