import { LRUCache } from 'lru-cache';

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function uniqueBy<T>(items: Iterable<T>, keyOf: (item: T) => unknown): T[] {
  return [...groupBy(items, keyOf).values()].map(([first]) => first);
}

/** How many items at the start of a sorted list pass the test, found by halving. */
export function countWhile<T>(sorted: readonly T[], passes: (item: T) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(sorted[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

interface Memo<K, V> {
  has(key: K): boolean;
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

export function remember<K, V>(memo: Memo<K, V>, key: K, make: () => V): V {
  const known = memo.get(key);
  if (known !== undefined || memo.has(key)) return known as V;
  const value = make();
  memo.set(key, value);
  return value;
}

export function lazy<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => (made ??= { value: make() }).value;
}

/** Results by the text that they came from. Forgets the least recently used once the texts pass `capacity` characters. */
export class TextCache<V extends object> {
  private readonly entries: LRUCache<string, V, () => V>;

  constructor(capacity: number) {
    this.entries = new LRUCache({
      maxSize: capacity,
      // A larger text is kept too, alone.
      sizeCalculation: (_, text) => Math.min(text.length + 1, capacity),
      memoMethod: (_text, _stale, { context: make }) => make(),
    });
  }

  get(text: string, make: () => V): V {
    return this.entries.memo(text, { context: make });
  }
}

const PAGE_SIZE = 256;

/** A small number for each whole number, 0 at first. It is quick and small where those that are set lie close together. */
export class Marks {
  private readonly pages = new Map<number, Uint8Array>();
  private page: Uint8Array = new Uint8Array();
  private start = -PAGE_SIZE;

  get(index: number): number {
    return this.pageOf(index)[index - this.start] ?? 0;
  }

  set(index: number, mark: number): void {
    this.pageOf(index)[index - this.start] = mark;
  }

  private pageOf(index: number): Uint8Array {
    const start = index - (index % PAGE_SIZE);
    if (start !== this.start) {
      this.page = this.pages.get(start) ?? this.newPage(start);
      this.start = start;
    }
    return this.page;
  }

  private newPage(start: number): Uint8Array {
    const page = new Uint8Array(PAGE_SIZE);
    this.pages.set(start, page);
    return page;
  }
}
