import { gunzipSync, gzipSync } from 'node:zlib';
import type { ReadEntry } from 'tar';
import { Header } from 'tar/header';
import { Pax } from 'tar/pax';
import { errorCode, InputError } from '../base/errors.js';
import { LIMITS, mebibytes } from '../base/limits.js';

const BLOCK = 512;
const REPACK = 'Make it again with "helm package".';

/** A chart archive of these files. It is stored, not compressed, as it lives for one run. */
export function packChart(files: Iterable<[path: string, data: Buffer | string]>): Buffer {
  const blocks: Buffer[] = [];
  for (const [inside, content] of files) {
    const data = typeof content === 'string' ? Buffer.from(content) : content;
    const path = `chart/${inside}`;
    const header = new Header({ path, size: data.length, mode: 0o644, type: 'File', mtime: new Date(0) });
    const block = Buffer.alloc(BLOCK);
    if (header.encode(block)) blocks.push(new Pax({ path }).encode());
    blocks.push(block, data, Buffer.alloc((BLOCK - (data.length % BLOCK)) % BLOCK));
  }
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK)]), { level: 0, chunkSize: 256 * 1024 });
}

/** The files of a chart archive, without its top folder. They stay in memory: no name in it becomes a path on disk. */
export async function unpackChart(archive: Buffer, label: string): Promise<Map<string, Buffer>> {
  // Most runs read no archive, and start sooner without the parser.
  const { Parser } = await import('tar/parse');
  const files = new Map<string, Buffer>();
  const parser = new Parser({ strict: true, brotli: false, zstd: false });
  const faults: string[] = [];
  parser.on('error', (error: Error) => faults.push(`it is damaged (${error.message})`));
  parser.on('entry', (entry: ReadEntry) => {
    const steps = entry.path.replaceAll('\\', '/').split('/');
    const inside = steps.slice(1).filter((step) => step && step !== '.');
    const chunks: Buffer[] = [];
    if (steps[0] === '' || steps.includes('..')) faults.push(`its entry ${entry.path} points outside the chart`);
    if (entry.type !== 'Directory' && inside.length) entry.on('end', () => files.set(inside.join('/'), Buffer.concat(chunks)));
    entry.on('data', (chunk: Buffer) => chunks.push(chunk));
  });
  parser.end(inflate(archive, label));
  if (faults.length) throw new InputError(`Cannot use ${label}: ${faults[0]}. ${REPACK}`);
  return files;
}

function inflate(archive: Buffer, label: string): Buffer {
  try {
    const tar = gunzipSync(archive, { maxOutputLength: LIMITS.chartBytes });
    // The parser would inflate a second layer itself, past our limit.
    if (tar[0] === 0x1f && tar[1] === 0x8b) throw new Error('compressed twice');
    return tar;
  } catch (error) {
    if (errorCode(error) === 'ERR_BUFFER_TOO_LARGE') {
      throw new InputError(
        `${label} unpacks to more than the limit of ${mebibytes(LIMITS.chartBytes)}. Leave large files out with .helmignore.`,
      );
    }
    throw new InputError(`${label} is not a whole gzipped chart archive. Download it again, or make it with "helm package".`);
  }
}
