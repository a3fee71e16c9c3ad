import { asMap, asText, getIn } from '../base/json.js';
import { escapeRegExp, unique } from '../base/text.js';
import { fieldOfHost, VARIABLE } from '../resources/host-names.js';
import { resourceName } from '../resources/manifest.js';
import { matchesSelector, type Pod } from '../resources/pod-specs.js';
import type { Resources } from '../resources/resources.js';
import type { SubjectOf } from './subject.js';

export function statefulSetSubject(resources: Resources, { manifest, labels }: Pod): SubjectOf<'statefulset'> {
  const spec = asMap(manifest.body.spec);
  const serviceName = asText(spec.serviceName);
  const service = resources.services(serviceName).find((other) => other.namespace === manifest.namespace);
  const selector = asMap(getIn(service?.body, ['spec', 'selector']));
  const ordinal = new RegExp(`^${escapeRegExp(manifest.name)}-(?:\\d+|${VARIABLE}+)$`);
  const perPod = resources.hostNames().filter(({ name, isCertificateName }) => {
    const { pod = '', service: below } = (!isCertificateName && resources.parse(name)) || {};
    return ordinal.test(pod)
      ? below === serviceName || resources.isServiceName(name)
      : /^§+(?:-(?:\d+|§+))?$/.test(pod) && below === serviceName;
  });
  return {
    kind: 'statefulset',
    anchor: { manifest, path: ['spec', 'serviceName'] },
    evidence: [...perPod.slice(0, 1).map(fieldOfHost), { manifest, path: ['spec', 'replicas'] }],
    facts: {
      resource: resourceName(manifest),
      replicas: Number(spec.replicas ?? 1),
      serviceName,
      perPodNames: unique(perPod.map(({ text }) => text)),
      service: {
        isRendered: Boolean(service),
        isHeadless:
          getIn(service?.body, ['spec', 'clusterIP']) === 'None' || getIn(service?.body, ['spec', 'clusterIPs', 0]) === 'None',
        selectsPods: Object.keys(selector).length > 0 && matchesSelector({ matchLabels: selector }, labels),
      },
    },
  };
}
