/** Template code that gives one word, such as a Service's name, in a form that can be written as text or as an argument. */
export type Phrase = Piece[];

export type Piece =
  | { text: string }
  /** A pipeline. With `isTemplateCall`, its author wrote `template` for `include`. */
  | { code: string; isTemplateCall?: boolean }
  /** Text with actions, as it stands in a file. */
  | { source: string }
  | { test: string; yes: Phrase; no: Phrase };

/** In parentheses, unless it is one operand. */
export function asOperand(pipeline: string): string {
  let bare = pipeline.replace(/"(?:[^"\\]|\\.)*"|`[^`]*`/g, '_');
  while (/\([^()]*\)/.test(bare)) bare = bare.replace(/\([^()]*\)/g, '_');
  return /[\s|]/.test(bare) ? `(${pipeline})` : pipeline;
}

/** The format and the arguments with which `printf` writes it. */
export function asFormat(phrase: Phrase, verb: string): { format: string; args: string[] } {
  return {
    format: phrase.map((piece) => ('text' in piece ? piece.text.replaceAll('%', '%%') : verb)).join(''),
    args: phrase.flatMap((piece) => ('text' in piece ? [] : asOperand(asPipeline([piece])))),
  };
}

export function asPipeline(phrase: Phrase, verb = '%s'): string {
  const [piece = { text: '' }, other] = phrase;
  if (other) {
    const { format, args } = asFormat(phrase, verb);
    return args.length ? `printf ${JSON.stringify(format)} ${args.join(' ')}` : JSON.stringify(format);
  }
  if ('text' in piece) return JSON.stringify(piece.text);
  if ('code' in piece) return piece.code;
  if ('source' in piece) throw new Error('Text with actions is no pipeline');
  const [yes, no] = [asPipeline(piece.yes, verb), asOperand(asPipeline(piece.no, verb))];
  return `${yes === piece.test ? yes : `and ${asOperand(piece.test)} ${asOperand(yes)}`} | default ${no}`;
}

const holdsSource = (phrase: Phrase): boolean =>
  phrase.some((piece) => 'source' in piece || ('test' in piece && holdsSource([...piece.yes, ...piece.no])));

/** Whether it is one action when written as text. */
export function isOneAction([piece, other]: Phrase): boolean {
  if (!piece || other) return false;
  return 'code' in piece || ('test' in piece && !holdsSource([piece]) && asPipeline(piece.yes) === piece.test);
}

export function asTemplate(phrase: Phrase): string {
  const written = (piece: Piece): string => {
    if ('text' in piece) return piece.text;
    if ('source' in piece) return piece.source;
    if ('code' in piece) return `{{ ${piece.isTemplateCall ? piece.code.replace(/^include/, 'template') : piece.code} }}`;
    if (isOneAction([piece])) return `{{ ${asPipeline([piece])} }}`;
    return `{{ if ${piece.test} }}${asTemplate(piece.yes)}{{ else }}${asTemplate(piece.no)}{{ end }}`;
  };
  return phrase.map(written).join('');
}
