import { applyPatch } from 'diff';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { edited } from '../src/repair/edits.ts';
import { hunksOf } from '../src/repair/hunks.ts';

const text = (maxLength) =>
  fc.array(fc.constantFrom('a', 'b', '\n', '\n', 'c\n'), { maxLength, size: 'max' }).map((parts) => parts.join(''));

test('the hunks of any edits, applied to the old text, give the new', () => {
  const property = fc.property(
    text(60),
    fc.array(fc.tuple(fc.nat(25), fc.nat(3), text(3)), { minLength: 1, maxLength: 6 }),
    (source, steps) => {
      let end = 0;
      const edits = steps.map(([gap, length, written]) => {
        const start = Math.min(end + gap, source.length);
        end = Math.min(start + length, source.length);
        return { start, end, text: `x${written}` };
      });
      assert.is(applyPatch(source, `--- a\n+++ b\n${hunksOf(source, edits, '')}`), edited(source, edits));
    },
  );
  fc.assert(property, { seed: 11, numRuns: 2000 });
});

test.run();
