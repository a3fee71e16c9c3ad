import fc from 'fast-check';
import { podOf, serviceOf, workloadOf } from './findings.js';

const { array, constantFrom, oneof, record, tuple } = fc;

/** Mostly sound, so that a manifest seldom has two faults, one of which could hide the other. */
const mostly = (sound, other, weight = 4) => oneof({ arbitrary: sound, weight }, { arbitrary: other, weight: 1 });
const optional = (fields) => record(fields, { requiredKeys: [] });

const wrongType = constantFrom(null, '', 'text', 7, true, [], ['a'], {}, { a: 'b' });
const typed = (sound) => mostly(sound, wrongType, 12);
const withStrays = (map) =>
  mostly(
    map,
    tuple(map, constantFrom({ search: ['a'] }, { Name: 'a' }, { ndots: null })).map(([fields, stray]) => ({
      ...fields,
      ...stray,
    })),
    12,
  );

const atLimit = constantFrom(52, 62, 63, 64, 65, 252, 253, 254).map((length) => 'a'.repeat(length));
const oddLabel = oneof(
  constantFrom('', '1', '3d', 'Db', '-a', 'a-', 'a--b', '_a', 'a_b', 'a_', '*', 'a b', 'a:1', 'é', 'a\n'),
  atLimit,
);
const label = mostly(constantFrom('db', 'a', 'web-1'), oddLabel, 3);
const dotted = tuple(array(label, { minLength: 1, maxLength: 3 }), mostly(constantFrom(''), constantFrom('.', '..'))).map(
  ([labels, end]) => labels.join('.') + end,
);
const name = typed(mostly(label, dotted));

const address = typed(
  mostly(
    constantFrom('192.0.2.1', '2001:db8::1', '::', '2001:DB8:0:0:0:0:0:A'),
    constantFrom(
      '192.0.2.01',
      '::ffff:192.0.2.1',
      '00000::1',
      '192.0.2',
      '192.0.2.256',
      '192.0.2.1:53',
      'fe80::1%eth0',
      '[::1]',
      'dns',
    ),
    2,
  ),
);

const manySearches = tuple(constantFrom(9, 32, 33), constantFrom(1, 63, 64, 226, 227)).map(([count, length]) =>
  Array(count).fill('a'.repeat(length)),
);
const option = withStrays(
  record({ name: typed(constantFrom('ndots')), value: typed(constantFrom('2', 'x')) }, { requiredKeys: [] }),
);
const dnsConfig = oneof(
  record({ nameservers: typed(array(address, { maxLength: 4 })) }),
  record({ searches: typed(mostly(array(typed(dotted), { maxLength: 2 }), manySearches)) }),
  record({ options: typed(array(typed(option), { maxLength: 2 })) }),
);
const alias = withStrays(
  oneof(record({ ip: address }), record({ ip: constantFrom('::1'), hostnames: typed(array(typed(dotted), { maxLength: 2 })) })),
);

const podSpec = oneof(
  optional({
    dnsPolicy: typed(constantFrom('None', 'Default', 'ClusterFirst', 'ClusterFirstWithHostNet', 'none')),
    dnsConfig: optional({ nameservers: constantFrom(null, [], ['192.0.2.1']) }),
  }),
  { arbitrary: record({ dnsConfig: typed(withStrays(dnsConfig)) }), weight: 3 },
  optional({ hostname: name, subdomain: name }),
  optional({
    hostnameOverride: name,
    hostNetwork: constantFrom(false, true),
    setHostnameAsFQDN: typed(constantFrom(false, true)),
  }),
  { arbitrary: record({ hostAliases: typed(array(typed(alias), { maxLength: 2 })) }), weight: 2 },
);

const named = (manifest, metadata) => ({ ...manifest, metadata });

/** Manifests whose DNS fields lie at the edge of what the API server takes, and which are otherwise sound. */
export const manifestAtTheEdge = oneof(
  { arbitrary: podSpec.map((spec) => podOf(spec)), weight: 3 },
  {
    arbitrary: tuple(constantFrom('Deployment', 'StatefulSet'), podSpec).map(([kind, spec]) => workloadOf(kind, 'app', spec)),
    weight: 3,
  },
  tuple(constantFrom(serviceOf('app'), workloadOf('StatefulSet', 'app')), name).map(([manifest, own]) =>
    named(manifest, { name: own }),
  ),
  oneof(
    name.map((serviceName) => workloadOf('StatefulSet', 'app', {}, { serviceName })),
    typed(dotted).map((externalName) => serviceOf('app', { type: 'ExternalName', externalName })),
  ),
);
