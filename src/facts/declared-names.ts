import { isIP } from 'node:net';
import { asList, asMap, asText, type Json } from '../base/json.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import type { Resources } from '../cluster/resources.js';
import type { Installation } from './installation.js';
import type { SubjectOf } from './subject.js';
import type { DeclaredNamesFacts } from './types.js';

export const kubeMinorOf = ({ kubeVersion = '' }: Installation): number | undefined =>
  Number(/^v?1\.(\d+)/.exec(kubeVersion)?.[1]) || undefined;

/** How the API server reads an address: it takes no zone, and before 1.36 it takes leading zeros and IPv4 within IPv6. */
export function addressFacts(address: Json | undefined): { address: Json; isIp: boolean; isAmbiguous: boolean } {
  const written = typeof address === 'string' ? address : '';
  const trimmed = written.replace(/(?<![\da-f])0+(?=[\da-f])/gi, '');
  const isIp = !written.includes('%') && isIP(trimmed) > 0;
  return {
    address: address ?? null,
    isIp,
    isAmbiguous: isIp && (!isIP(written) || /^[0:]+:ffff:[^:]+(?::[^:]+)?$/i.test(written)),
  };
}

/** The fields that give DNS or a pod's hosts file a name, as they are written. */
export function declaredNameSubjects(installation: Installation, resources: Resources): SubjectOf<'declared-names'>[] {
  const common = (manifest: Manifest): DeclaredNamesFacts => ({
    resource: resourceName(manifest),
    kubeMinor: kubeMinorOf(installation),
  });
  const ofKind = (
    apiVersion: RegExp,
    kind: string,
    factsOf: (manifest: Manifest) => DeclaredNamesFacts,
  ): SubjectOf<'declared-names'>[] =>
    resources
      .ofKind(kind)
      .filter(({ body }) => apiVersion.test(asText(body.apiVersion)))
      .map((manifest): SubjectOf<'declared-names'> => ({
        kind: 'declared-names',
        facts: { ...common(manifest), ...factsOf(manifest) },
        anchor: { manifest, path: ['metadata', 'name'] },
        fields: {
          externalName: { manifest, path: ['spec', 'externalName'] },
          serviceName: { manifest, path: ['spec', 'serviceName'] },
        },
      }));
  return [
    ...ofKind(/^v1$/, 'Service', (manifest) => {
      const { type, externalName } = asMap(manifest.body.spec);
      return { service: ownName(manifest), ...(type === 'ExternalName' && { externalName: externalName ?? '' }) };
    }),
    ...ofKind(/^apps\//, 'StatefulSet', (manifest) => ({
      statefulSet: ownName(manifest),
      serviceName: asMap(manifest.body.spec).serviceName ?? '',
    })),
    ...resources.pods.flatMap(({ manifest, path, spec: { hostAliases } }): SubjectOf<'declared-names'>[] => {
      if (hostAliases === undefined || hostAliases === null) return [];
      const field = { manifest, path: [...path, 'hostAliases'] };
      const aliasAddresses = asList(hostAliases).map((alias) => addressFacts(asMap(alias).ip));
      const facts = { ...common(manifest), hostAliases, aliasAddresses };
      const addresses = aliasAddresses.map(
        (_, index) => [`aliasAddresses[${index}]`, { manifest, path: [...field.path, index, 'ip'] }] as const,
      );
      return [{ kind: 'declared-names', facts, anchor: field, fields: { hostAliases: field, ...Object.fromEntries(addresses) } }];
    }),
  ];
}

/** The server adds five letters and digits to a `generateName`. */
function ownName({ body }: Manifest): Json {
  const { name, generateName } = asMap(body.metadata);
  return (name ?? '') === '' && generateName ? `${asText(generateName)}xxxxx` : (name ?? '');
}
