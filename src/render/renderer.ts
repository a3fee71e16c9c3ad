import { lazy, remember } from '../base/collections.js';
import { type TextFile } from '../base/text-file.js';
import { allCharts, allFiles } from '../chart/chart.js';
import type { Program } from '../chart/program.js';
import { takesQuickKeys } from '../chart/quick-keys.js';
import { NOTES_TEMPLATE_PLACE, scratchCopy } from '../chart/scratch-copy.js';
import { SCHEMA_FILE } from '../chart/values-schema.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { Helm, HelmResult } from '../tools/helm.js';
import type { Scratch } from '../tools/scratch.js';
import { changeFlags } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';
import { ANSWER_TEMPLATE, QUESTION_FLAGS } from './helm-answer.js';
import { templateArgs } from './helm-flags.js';

/**
 * `lenient` is marked too, but has no values.schema.json, which may refuse a probe, and makes the keys that the chart asks for.
 * `proof` is plain, and prints the notes. So does `quick-proof`, which makes quick keys as `marked` does.
 */
export type Copy = 'marked' | 'lenient' | 'plain' | 'proof' | 'quick-proof';

const isPlain = (copy: Copy): boolean => copy !== 'marked' && copy !== 'lenient';

const withReplaced = (text: string, replacements: Map<string, string>): string =>
  [...replacements].reduce((changed, [from, to]) => changed.replaceAll(from, () => to), text);

/** The releases of one chart share its program. */
const archives = new WeakMap<Program, Map<string, Buffer>>();

/** Has Helm render the scratch copies of one chart. */
export class Renderer {
  count = 0;
  private readonly scratch: Scratch;
  private readonly charts = new Map<Copy, string>();
  private readonly plainFiles = new Map<TextFile, string>();
  private readonly markedFiles = new Map<TextFile, string>();
  /** From each scratch path to what the user calls it. */
  private readonly names = new Map<string, string>();

  constructor(
    private readonly helm: Helm,
    private readonly analysis: ChartAnalysis,
  ) {
    this.scratch = helm.scratch.folder();
  }

  /** Whether the marked copy differs from the plain one. */
  get isChanged(): boolean {
    const { markers } = this.analysis.program;
    return this.hasQuickKeys() || markers.scannedFiles.some((file) => markers.literalsIn(file).length);
  }

  /** Whether the lenient copy may render where the marked one does not. */
  get canBeLenient(): boolean {
    return this.hasQuickKeys() || allCharts(this.analysis.program.loaded.top).some(({ files }) => files.has(SCHEMA_FILE));
  }

  private readonly hasQuickKeys = lazy(() =>
    takesQuickKeys(
      allFiles(this.analysis.program.loaded.top).flatMap(([path, { data }]) => (path.includes('templates/') ? data : [])),
    ),
  );

  render(set: ValuesSet, copy: Copy): Promise<HelmResult> {
    this.count++;
    return this.run(this.argsFor(set, copy));
  }

  /** Only the chart's own keys can show that it does not render. */
  async renderForProof(set: ValuesSet): Promise<HelmResult> {
    const quick = this.hasQuickKeys() ? await this.render(set, 'quick-proof') : undefined;
    return quick && (quick.ok || quick.stopped) ? quick : this.render(set, 'proof');
  }

  close(): void {
    this.scratch.remove();
  }

  private argsFor(set: ValuesSet, copy: Copy): string[] {
    const { program, settings } = this.analysis;
    const pathOf = (file: TextFile): string =>
      remember(isPlain(copy) ? this.plainFiles : this.markedFiles, file, () =>
        this.write(this.content(file, copy), '.yaml', file.name),
      );
    const userFlags = [...(settings.ciValues?.setFlags ?? []), ...settings.setFlags]
      .filter(({ file }) => set.layers.some((layer) => layer.file === file))
      .flatMap(({ flag, file, key }) => [
        flag,
        key === undefined ? this.content(file, copy).toString() : `${key}=${pathOf(file).replace(/[\\,]/g, '\\$&')}`,
      ]);
    const ourFlags = changeFlags(set.changes, set.world)
      .flat()
      .map((word) => (isPlain(copy) ? program.markers.restore(word) : word));
    const chart = this.chartPath(copy);
    const question = isPlain(copy) || set.base ? [] : QUESTION_FLAGS;
    return [...templateArgs(program.loaded, settings, set, [chart], pathOf), ...userFlags, ...ourFlags, ...question];
  }

  private async run(args: string[]): Promise<HelmResult> {
    const result = await this.helm.run(args);
    if (result.ok) return result;
    const { program } = this.analysis;
    const error = program.markers.restore(withReplaced(result.error, this.names));
    return { ...result, error: error.replace(NOTES_TEMPLATE_PLACE, 'NOTES.txt') };
  }

  private content(file: TextFile, copy: Copy): Buffer {
    return isPlain(copy) ? file.data : this.analysis.program.markers.mark(file, this.analysis.compared);
  }

  private chartPath(copy: Copy): string {
    return remember(this.charts, copy, () => {
      const { program, settings } = this.analysis;
      const scanned = new Set(program.markers.scannedFiles);
      // Docs and CRDs reach the output only if a template reads them, and are not worth marking otherwise.
      const content = (file: TextFile): Buffer =>
        scanned.has(file) || !/\.md$|\/crds\/|(?:Chart|requirements)\.(?:yaml|lock)$/.test(`/${file.name}`)
          ? this.content(file, copy)
          : file.data;
      const notes = program.loaded.top.files.get('templates/NOTES.txt');
      const withNotes =
        copy !== 'plain' && !settings.isInstallation && (program.encounters.length > 0 || Boolean(notes?.data.includes('.svc')));

      const withSchemas = copy !== 'lenient' && !settings.skipSchemaValidation;
      const pack = (): Buffer =>
        scratchCopy(program.loaded, {
          content,
          withNotes,
          withSchemas,
          added: isPlain(copy) ? [] : [ANSWER_TEMPLATE],
          hasQuickKeys: (copy === 'marked' || copy === 'quick-proof') && this.hasQuickKeys(),
        });
      const spared = [...this.analysis.compared].map(({ marker }) => marker);
      const own = remember(archives, program, () => new Map<string, Buffer>());
      const archive = remember(own, JSON.stringify([copy, withNotes, withSchemas, spared]), pack);
      return this.write(archive, '.tgz', program.loaded.location.label);
    });
  }

  private write(data: Buffer, extension: string, name: string): string {
    const path = this.scratch.write(data, extension);
    this.names.set(path, name);
    return path;
  }
}
