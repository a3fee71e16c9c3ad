import { asMap, asText, getIn, type JsonMap } from '../../base/json.js';
import { dataOf } from '../inventory.js';
import { kindOf, specOf, type ClusterObject } from '../objects.js';
import { placementOf, UNKNOWN, type Placement } from '../release.js';

export const IN_CLUSTER = { name: 'in-cluster', server: 'https://kubernetes.default.svc' };

const plainServer = (server: string): string => server.replace(/(?:\.cluster\.local)?(?::443)?\/?$/, '');

const isInCluster = (written: string): boolean => Object.values(IN_CLUSTER).includes(written);

/** Where an Application installs. `in-cluster` is the cluster that the Application itself is applied to. */
export function targetOf(application: ClusterObject): Placement & { namespace: string } {
  const { namespace, name, server } = asMap(specOf(application).destination);
  const written = asText(name) || plainServer(asText(server));
  const cluster = isInCluster(written) ? '' : written;
  return { namespace: asText(namespace), cluster, destination: cluster || placementOf(application).destination };
}

/** The clusters whose Secrets are in git, as the parameters that a generator gives them. */
export function declaredClusters(objects: ClusterObject[]): JsonMap[] {
  return objects
    .filter((object) => kindOf(object) === 'Secret')
    .filter(({ body }) => getIn(body, ['metadata', 'labels', 'argocd.argoproj.io/secret-type']) === 'cluster')
    .map((secret) => {
      const { labels = {}, annotations = {} } = asMap(secret.body.metadata);
      const [name, server, project] = ['name', 'server', 'project'].map((key) => dataOf(secret).get(key)?.value ?? '');
      return { name, server, project, metadata: { labels, annotations } };
    });
}

/** Gives one name to a cluster that is written by its name here and by its server there. */
export function destinationNamer(objects: ClusterObject[]): (written: string) => string {
  const names = new Map(
    declaredClusters(objects).flatMap((cluster) => {
      const [name, server] = [asText(cluster.name), plainServer(asText(cluster.server))];
      if (!name || !server || (name + server).includes(UNKNOWN)) return [];
      return [name, server].map((written) => [written, isInCluster(server) ? '' : name] as const);
    }),
  );
  return (written) => names.get(written) ?? names.get(plainServer(written)) ?? (isInCluster(plainServer(written)) ? '' : written);
}
