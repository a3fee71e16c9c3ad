const MEBIBYTE = 1024 * 1024;
const INTERVAL_MS = 120;
/** A process that stays below this is left alone. */
const RESIDENT_BYTES = 260 * MEBIBYTE;
const MIN_GROWTH_BYTES = 24 * MEBIBYTE;

/** Each gives the bytes that are left on the heap. */
interface Collector {
  edenGC(): number;
  gcAndSweep(): number;
}

/** On a large machine Bun lets its heap treble between collections, and only its environment can tell it otherwise. */
export function keepMemoryLow(): void {
  if (!process.versions.bun) return;
  const collector = process.getBuiltinModule('bun:jsc') as Collector;
  let live = 0;
  const timer = setTimeout(() => {
    const limit = live + Math.max(MIN_GROWTH_BYTES, live / 3);
    if (process.memoryUsage.rss() > RESIDENT_BYTES && collector.edenGC() > limit) live = collector.gcAndSweep();
    timer.refresh();
  }, INTERVAL_MS).unref();
}
