import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { shellWords } from '../base/text.js';
import { corefileIn } from '../cluster/corefile.js';
import type { Member } from './clusters.js';

const shown = (destination: string): string => destination || 'in-cluster';

/** The domain of each cluster that releases go to, as `--cluster-domain` gives it, or else its CoreDNS. */
export class DestinationDomains {
  private readonly served = new Map<string, string>();

  constructor(
    private readonly byName: Map<string, string>,
    private readonly forTheRest: string | undefined,
    /** Gives a cluster's one name for any that it has. */
    private readonly destinationOf: (written: string) => string,
  ) {}

  domainOf(destination: string): string | undefined {
    const [name] = this.namesFor(destination);
    return name === undefined ? (this.forTheRest ?? this.served.get(destination)) : this.byName.get(name);
  }

  learnFrom(members: Member[]): void {
    for (const [destination, own] of groupBy(members, (member) => member.destination)) {
      const domain = corefileIn(own.flatMap(({ manifests }) => manifests))?.domains[0];
      if (domain) this.served.set(destination, domain);
    }
  }

  /** A name that means no cluster is a slip, which would leave that cluster with the wrong domain. */
  refuseUnused(destinations: string[]): void {
    const used = new Set(destinations.flatMap((destination) => this.namesFor(destination)));
    const unused = [...this.byName.keys()].find((name) => !used.has(name));
    if (unused !== undefined)
      throw new InputError(
        `--cluster-domain names the destination ${unused}, and nothing is installed there. Name one of: ${destinations.map(shown).sort().join(', ')}.`,
      );
  }

  remarks(destinations: string[]): string[] {
    const rest = destinations.filter((destination) => !this.namesFor(destination).length);
    const unknown = rest.filter((destination) => !this.domainOf(destination));
    const names = (this.forTheRest ? rest : unknown).map(shown).sort();
    const flag = `"${shellWords(['--cluster-domain', `${names.at(-1)}=DOMAIN`])}"`;
    if (this.forTheRest && names.length > 1)
      return [
        `${this.forTheRest} was taken as the domain of ${names.length} clusters: ${names.join(', ')}. To give one its own, add ${flag}.`,
      ];
    return unknown.length && unknown.length < destinations.length
      ? [`The domain was not checked on ${names.join(', ')}. Add ${flag}.`]
      : [];
  }

  /** The closest first. Flux's `namespace/secret` also goes by either part, and Helmfile's `a or b` by either context. */
  private namesFor(destination: string): string[] {
    const names = [...this.byName.keys()];
    const parts = destination.includes('://') ? [] : destination.split(/\/| or /);
    return [...names.filter((name) => this.destinationOf(name) === destination), ...names.filter((name) => parts.includes(name))];
  }
}
