import { lazy } from '../base/collections.js';
import { credentialsIn, secretsIn, wordsIn } from '../base/secret-syntax.js';
import { Secrets } from '../base/secrets.js';
import { textOf } from '../base/text-file.js';
import { allFiles } from '../chart/chart.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { contentOf } from '../findings/secret-sources.js';

/** An address with no more to it than a scheme, a name in the cluster and a port. */
const BARE_ADDRESS = /^(?:\w+:\/\/)?(?:[\w-]+\.)+svc(?:\.[\w-]+)*\.?(?::\d+)?\/?$/;
/** A shorter text that a Secret shares with another resource is more often a port or a switch. */
const MIN_SHARED_LENGTH = 6;

const tokensOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** Tells the texts that a printed value or patch must not repeat, as it ends up in git or in a job's log. */
export class Confidential {
  private readonly held: Secrets;
  private readonly supplied: Secrets;
  private readonly publicTokens: () => Set<string>;

  constructor({ analysis, set, resources }: RenderedChart, secrets: Secrets) {
    const { program, settings } = analysis;
    const restored = (words: string[]): string[] => words.map((word) => program.markers.restore(word));
    const files = allFiles(program.loaded.top).filter(([, file]) => !set.layers.some((layer) => layer.file.name === file.name));
    const isIn = (word: string, where = /^/): boolean =>
      files.some(([inside, { data }]) => where.test(inside) && data.includes(word));
    const names = (): string[] => [
      ...[settings.clusterDomain ?? '', set.world.releaseName, set.world.namespace],
      ...resources.manifests.flatMap(({ name, namespace }) => [name, namespace]),
    ];
    const ofUser = lazy(() => restored(set.layers.flatMap(({ values }) => wordsIn(values))));
    const inSecrets = lazy(() =>
      resources.manifests.flatMap(({ kind, body }) => (kind === 'Secret' ? contentOf(body) : [])).join('\n'),
    );
    const isHeld = (word: string): boolean => word.length >= MIN_SHARED_LENGTH && inSecrets().includes(word);

    const isPublic = (word: string): boolean => BARE_ADDRESS.test(word) || isIn(word);
    this.supplied = new Secrets().addNames(names).add({ words: ofUser, isPublic });
    this.held = new Secrets(secrets).add({ words: () => ofUser().filter(isHeld), isPublic }).add({
      words: () => restored(secretsIn(program.defaults)).filter(isHeld),
      isPublic: (word) => isIn(word, /(?:^|\/)(?:templates\/|Chart\.yaml$)/),
    });
    this.publicTokens = lazy(() => {
      const addresses = ofUser().filter((word) => BARE_ADDRESS.test(word));
      return new Set([...files.map(([, file]) => textOf(file)), ...names(), ...addresses].flatMap(tokensOf));
    });
  }

  /** Whether the text holds a password, something decrypted, or a value that a Secret holds too. */
  isIn(text: string): boolean {
    return this.held.hide(text) !== text;
  }

  /** A Secret's own text may hold a value in any shape, a hash say, so it passes only if the chart itself spells all of it. */
  isInSecretField(text: string): boolean {
    return (
      this.isIn(text) ||
      this.supplied.hide(text) !== text ||
      credentialsIn(text).some((word) => !word.startsWith('$')) ||
      tokensOf(text).some((token) => !/^\d{1,5}$/.test(token) && !this.publicTokens().has(token))
    );
  }
}
