import { remember } from '../base/collections.js';
import type { IsTracked } from './calls.js';
import { constant, type Expr, type Source } from './expression.js';
import type { Definition } from './library.js';
import { commandsIn, nodesIn, type Node } from './tree.js';

/** What is written in some nodes themselves. */
interface OwnText {
  tracked: Expr[];
  /** The helpers whose name stands in them. */
  named: Definition[];
}

/** Reads from the source alone which tracked text a part of a template could print. It needs no formula, so it covers what they skip. */
export class SourceReach {
  private readonly written = new Map<Node[], OwnText>();
  private readonly reached = new Map<Node[], Expr[]>();

  constructor(
    private readonly library: Map<string, Definition>,
    private readonly isTracked: IsTracked,
  ) {}

  /** The tracked text in the nodes, and in every helper that they may call. */
  textsIn({ source, body }: Definition): Expr[] {
    return remember(this.reached, body, () => {
      const parts = new Set([this.writtenIn(source, body)]);
      for (const { named } of parts) for (const helper of named) parts.add(this.writtenIn(helper.source, helper.body));
      return [...parts].flatMap(({ tracked }) => tracked);
    });
  }

  textsOfHelper(name: string): Expr[] {
    const definition = this.library.get(name);
    return definition ? this.textsIn(definition) : [];
  }

  private writtenIn(source: Source, body: Node[]): OwnText {
    return remember(this.written, body, () => {
      const nodes = nodesIn(body);
      const strings = commandsIn(body).flatMap(({ operands }) => operands.filter((operand) => operand.type === 'string'));
      const texts = [...nodes.filter((node) => node.type === 'text'), ...strings.map((each) => ({ ...each, text: each.value }))];
      const names = [
        ...nodes.flatMap((node) => (node.type === 'template' ? node.name : [])),
        ...strings.map(({ value }) => value),
      ];
      return {
        tracked: texts.flatMap(({ text, start, end }) => (this.isTracked(text) ? constant(text, { source, start, end }) : [])),
        named: names.flatMap((name) => this.library.get(name) ?? []),
      };
    });
  }
}
