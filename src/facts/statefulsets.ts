import { asMap, asText, getIn } from '../base/json.js';
import { escapeRegExp, unique } from '../base/text.js';
import { VARIABLE } from '../resources/host-names.js';
import { matchesSelector, type Pod } from '../resources/pod-specs.js';
import type { Release } from '../resources/resources.js';
import { resourceName, type Subject } from './subject.js';

export function statefulSetSubject(release: Release, { manifest, labels }: Pod): Subject {
  const spec = asMap(manifest.body.spec);
  const serviceName = asText(spec.serviceName);
  const service = release.services(serviceName).find((other) => release.namespaceOf(other) === release.namespaceOf(manifest));
  const selector = asMap(getIn(service?.body, ['spec', 'selector']));
  const ordinal = new RegExp(`^${escapeRegExp(manifest.name)}-(?:\\d+|${VARIABLE}+)$`);
  const perPod = release.hostNames().filter(({ name, isCertificateName }) => {
    const { pod = '', service: below } = (!isCertificateName && release.parse(name)) || {};
    return ordinal.test(pod)
      ? below === serviceName || release.isServiceName(name)
      : /^§+(?:-(?:\d+|§+))?$/.test(pod) && below === serviceName;
  });
  return {
    kind: 'statefulset',
    anchor: { manifest, path: ['spec', 'serviceName'] },
    evidence: [...perPod.slice(0, 1).map((host) => release.fieldOfHost(host)), { manifest, path: ['spec', 'replicas'] }],
    facts: {
      resource: resourceName(manifest),
      replicas: Number(spec.replicas ?? 1),
      serviceName,
      perPodNames: unique(perPod.map(({ text }) => release.restore(text))),
      service: {
        isRendered: Boolean(service),
        isHeadless:
          getIn(service?.body, ['spec', 'clusterIP']) === 'None' || getIn(service?.body, ['spec', 'clusterIPs', 0]) === 'None',
        selectsPods: Object.keys(selector).length > 0 && matchesSelector({ matchLabels: selector }, labels),
      },
    },
  };
}
