import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { violationsIn } from './findings.js';

/** Each row is what it shows, the manifests, the levels that the rule gives them, and options. */
export function table(id, rows) {
  for (const [title, bodies, expected, options] of rows) {
    test(`${id}: ${title}`, () => {
      const violations = violationsIn(bodies, new RegExp(`^${id}$`), options);
      assert.is(violations.map(({ severity }) => severity).join(' '), expected);
      for (const { message, fix } of violations) assert.not.match(`${message} ${fix}`, /chart|helper|trunc| {2}|\{[a-z]+[.}]/);
    });
  }
}
