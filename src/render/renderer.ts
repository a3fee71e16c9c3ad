import { remember } from '../base/collections.js';
import type { TextFile } from '../base/text-file.js';
import { allCharts } from '../chart/chart.js';
import { NOTES_TEMPLATE_PLACE, scratchCopy } from '../chart/scratch-copy.js';
import { SCHEMA_FILE } from '../chart/values-schema.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { Helm, HelmResult } from '../helm/process.js';
import type { Scratch } from '../helm/scratch.js';
import { changeFlags } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';
import { templateArgs } from './helm-flags.js';

/** `lenient` is marked and has no values.schema.json, which may refuse a probe. `proof` is plain, and prints the notes. */
export type Copy = 'marked' | 'lenient' | 'plain' | 'proof';

const isPlain = (copy: Copy): boolean => copy === 'plain' || copy === 'proof';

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
  get hasMarks(): boolean {
    const { markers } = this.analysis.program;
    return markers.scannedFiles.some((file) => markers.literalsIn(file).length);
  }

  get hasSchema(): boolean {
    return allCharts(this.analysis.program.loaded.top).some(({ files }) => files.has(SCHEMA_FILE));
  }

  async render(set: ValuesSet, copy: Copy): Promise<HelmResult> {
    const { program, settings } = this.analysis;
    const pathOf = (file: TextFile): string =>
      remember(isPlain(copy) ? this.plainFiles : this.markedFiles, file, () =>
        this.write(this.content(file, copy), '.yaml', file.name),
      );
    const userFlags = settings.setFlags
      .filter(({ file }) => set.layers.some((layer) => layer.file === file))
      .flatMap(({ flag, file, key }) => [
        flag,
        key === undefined ? this.content(file, copy).toString() : `${key}=${pathOf(file).replace(/[\\,]/g, '\\$&')}`,
      ]);
    const ourFlags = changeFlags(set.changes, set.world)
      .flat()
      .map((word) => (isPlain(copy) ? program.markers.restore(word) : word));
    this.count++;
    const result = await this.helm.run([
      ...templateArgs(program.loaded, settings, set, [this.chartPath(copy)], pathOf),
      ...userFlags,
      ...ourFlags,
    ]);
    if (result.ok) return result;
    return {
      ...result,
      error: program.markers
        .restore([...this.names].reduce((error, [path, name]) => error.replaceAll(path, () => name), result.error))
        .replace(NOTES_TEMPLATE_PLACE, 'NOTES.txt'),
    };
  }

  close(): void {
    this.scratch.remove();
  }

  private content(file: TextFile, copy: Copy): Buffer {
    return isPlain(copy) ? file.data : this.analysis.program.markers.mark(file, this.analysis.compared);
  }

  private chartPath(copy: Copy): string {
    return remember(this.charts, copy, () => {
      const { program, settings } = this.analysis;
      const scanned = new Set(program.markers.scannedFiles);
      // Docs and CRDs are most of a chart's bytes, and reach the output only if a template reads them.
      const content = (file: TextFile): Buffer =>
        scanned.has(file) || !/\.md$|\/crds\/|(?:Chart|requirements)\.(?:yaml|lock)$/.test(`/${file.name}`)
          ? this.content(file, copy)
          : file.data;
      const withNotes = copy !== 'plain' && !settings.clusterDomain && program.encounters.length > 0;
      return this.write(
        scratchCopy(program.loaded, { content, withNotes, withSchemas: copy !== 'lenient' }),
        '.tgz',
        program.loaded.location.label,
      );
    });
  }

  private write(data: Buffer, extension: string, name: string): string {
    const path = this.scratch.write(data, extension);
    this.names.set(path, name);
    return path;
  }
}
