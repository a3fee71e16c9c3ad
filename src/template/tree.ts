/** Offsets into the template's text; `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

export type Operand = Span &
  (
    | { type: 'string'; value: string; raw: boolean }
    | { type: 'literal'; value: number | boolean | null }
    /** `.a.b`; a lone dot has no fields. */
    | { type: 'field'; fields: string[] }
    | { type: 'variable'; name: string; fields: string[] }
    | { type: 'function'; name: string; fields: string[] }
    | { type: 'group'; pipeline: Pipeline; fields: string[] }
  );

export interface Command extends Span {
  operands: [Operand, ...Operand[]];
}

export interface Pipeline {
  variables: string[];
  /** `:=`, as opposed to `=`. */
  declares: boolean;
  commands: Command[];
}

export interface Branch extends Span {
  type: 'if' | 'with' | 'range';
  pipeline: Pipeline;
  body: Node[];
  otherwise: Node[];
}

export type Node =
  | Branch
  | (Span & { type: 'text'; text: string })
  | (Span & { type: 'action'; pipeline: Pipeline })
  | (Span & { type: 'template'; name: string; pipeline?: Pipeline })
  | (Span & { type: 'comment' | 'break' | 'continue' });

export interface Template {
  body: Node[];
  /** From `define` and `block`. */
  definitions: Map<string, Node[]>;
}

export class TemplateSyntaxError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** The nodes, and all that lie in their branches. */
export const nodesIn = (nodes: Node[]): Node[] =>
  nodes.flatMap((node) => ('body' in node ? [node, ...nodesIn(node.body), ...nodesIn(node.otherwise)] : node));

/** Every command of the nodes, those in parentheses too. */
export function commandsIn(nodes: Node[]): Command[] {
  const ofPipeline = ({ commands }: Pipeline): Command[] =>
    commands.flatMap((command) => [
      command,
      ...command.operands.flatMap((operand) => (operand.type === 'group' ? ofPipeline(operand.pipeline) : [])),
    ]);
  return nodesIn(nodes).flatMap((node) => ('pipeline' in node && node.pipeline ? ofPipeline(node.pipeline) : []));
}

/** Go lets no such definition replace another. */
export const isBlankBody = (nodes: Node[]): boolean =>
  nodes.every((node) => node.type === 'comment' || (node.type === 'text' && !node.text.trim()));
