import type { Plan, Refusal } from './plan.js';
import type { Test } from './proof.js';

type Group = Plan[];

interface Failure {
  test: Test;
  reason: Refusal;
}

/**
 * The groups of plans that fail, each with its reason. All are tried together, and only a test that fails is repeated, on halves of them.
 * `proved` are made in each try.
 */
export async function failingGroups(groups: Group[], tests: Test[], proved: Plan[]): Promise<Map<Group, Failure>> {
  const failures = await Promise.all(tests.map(({ failureOf }) => failureOf([...proved, ...groups.flat()])));
  const failing = new Map<Group, Failure>();

  /** Adds to `passed` what passes of some groups that failed together. */
  const halve = async (test: Test, failed: Group[], failure: Refusal, passed: Group[]): Promise<Group[]> => {
    if (failed.length === 1) {
      for (const group of failed) failing.set(group, { test, reason: failure });
      return passed;
    }
    const middle = Math.ceil(failed.length / 2);
    let accepted = passed;
    for (const half of [failed.slice(0, middle), failed.slice(middle)]) {
      const reason = await test.failureOf([proved, ...accepted, ...half].flat());
      accepted = reason ? await halve(test, half, reason, accepted) : [...accepted, ...half];
    }
    return accepted;
  };

  for (const [index, test] of tests.entries()) {
    const left = groups.filter((group) => !failing.has(group));
    if (!failures[index] || !left.length) continue;
    const failure = failing.size ? await test.failureOf([...proved, ...left.flat()]) : failures[index];
    if (failure) await halve(test, left, failure, []);
  }
  return failing;
}
