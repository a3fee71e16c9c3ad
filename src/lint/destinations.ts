import { InputError } from '../base/errors.js';
import { plural } from '../base/text.js';

const shown = (destination: string): string => destination || 'in-cluster';

/** The domain of each cluster that releases go to, as `--cluster-domain` gives it. */
export class DestinationDomains {
  constructor(
    private readonly byName: Map<string, string>,
    private readonly forTheRest: string | undefined,
    /** Gives a cluster's one name for any that it has. */
    private readonly destinationOf: (written: string) => string,
  ) {}

  domainOf(destination: string): string | undefined {
    const [name] = this.namesFor(destination);
    return name === undefined ? this.forTheRest : this.byName.get(name);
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
    const rest = destinations
      .filter((destination) => !this.namesFor(destination).length)
      .map(shown)
      .sort();
    const step = `--cluster-domain ${rest.at(-1)}=DOMAIN`;
    if (this.forTheRest && rest.length > 1)
      return [
        `${this.forTheRest} was taken as the domain of ${plural(rest.length, 'cluster')}: ${rest.join(', ')}. To give one its own: ${step}`,
      ];
    return !this.forTheRest && this.byName.size && rest.length
      ? [`The domain was not checked on ${rest.join(', ')}. Add ${step}`]
      : [];
  }

  /** The closest first. Flux's `namespace/secret` also goes by either part, and Helmfile's `a or b` by either context. */
  private namesFor(destination: string): string[] {
    const names = [...this.byName.keys()];
    const parts = destination.includes('://') ? [] : destination.split(/\/| or /);
    return [...names.filter((name) => this.destinationOf(name) === destination), ...names.filter((name) => parts.includes(name))];
  }
}
