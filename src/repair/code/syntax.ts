import type { Source } from '../../template/expression.js';
import { parseLeniently } from '../../template/library.js';
import type { Branch, Command, Node, Operand, Pipeline, Span } from '../../template/tree.js';

/** A node among its siblings. */
export interface Level {
  nodes: Node[];
  index: number;
  node: Node;
}

export const isBranch = (node: Node): node is Branch => 'body' in node;

function levelsIn(nodes: Node[], offset: number): Level[] | undefined {
  for (const [index, node] of nodes.entries()) {
    const level = { nodes, index, node };
    if (node.start <= offset && offset < node.end) return [level];
    const below = isBranch(node) && (levelsIn(node.body, offset) ?? levelsIn(node.otherwise, offset));
    if (below) return [level, ...below];
  }
  return undefined;
}

/** From the top of the file, or of the helper that holds the offset, down to the node there. */
export function levelsAt({ text }: Source, offset: number): Level[] {
  const { body, definitions } = parseLeniently(text);
  for (const nodes of [...definitions.values(), body]) {
    const levels = levelsIn(nodes, offset);
    if (levels) return levels;
  }
  return [];
}

export const isHelperBody = ({ text }: Source, nodes: Node[]): boolean =>
  [...parseLeniently(text).definitions.values()].includes(nodes);

export const isDeclaration = (node: Node): boolean => node.type === 'action' && node.pipeline.variables.length > 0;

export const spanOf = (commands: Command[]): Span => ({ start: commands[0]?.start ?? 0, end: commands.at(-1)?.end ?? 0 });

export const functionOf = ({ operands: [head] }: Command): string | undefined =>
  head.type === 'function' ? head.name : undefined;

/** Each operand with its command, those in parentheses too. */
export function operandsIn({ commands }: Pick<Pipeline, 'commands'>): { operand: Operand; command: Command }[] {
  return commands.flatMap((command) =>
    command.operands.flatMap((operand) => [
      { operand, command },
      ...(operand.type === 'group' ? operandsIn(operand.pipeline) : []),
    ]),
  );
}

const DRESSING = /^(?:s?quote|toYaml|toJson|toString|b64enc|n?indent)$/;

/** The commands that make the word, without those that only quote, encode or indent it. */
export function undressed(commands: Command[]): Command[] {
  const core = commands.slice(
    0,
    commands.findLastIndex((command, index) => !index || !DRESSING.test(functionOf(command) ?? '')) + 1,
  );
  const [only] = core;
  const last = only?.operands.at(-1);
  if (!only || !last || core.length > 1 || !DRESSING.test(functionOf(only) ?? '')) return core;
  return [{ operands: [last], start: last.start, end: last.end }];
}
