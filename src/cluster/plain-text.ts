import { asMap, asText, getIn } from '../base/json.js';
import type { Manifest } from './manifest.js';
import { declaredPortFor, lastingContainersOf, podPortFor, type ServicePort } from './ports.js';
import type { Resources } from './resources.js';

/** Whether a Service's port is known to speak no TLS: it says so, or the kubelet probes it over plain HTTP. */
export function isPlainText(resources: Resources, service: Manifest, port: ServicePort): boolean {
  const said = `${port.name ?? ''} ${asText(getIn(service.body, [...port.path, 'appProtocol']))}`;
  if (port.protocol !== 'TCP' || /plain|notls|insecure| (?:http|kubernetes\.io\/(?:h2c|ws))$/.test(said)) return true;
  return resources.podsBehind(service).some((pod) => {
    const spellings = [podPortFor(port, pod), declaredPortFor(port, pod)?.name].map(asText);
    return lastingContainersOf(pod)
      .flatMap(({ container }) => [container.readinessProbe, container.livenessProbe, container.startupProbe])
      .map((probe) => asMap(asMap(probe).httpGet))
      .some(({ port: probed, scheme }) => probed && scheme !== 'HTTPS' && spellings.includes(asText(probed)));
  });
}
