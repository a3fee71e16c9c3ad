/** One thing that was checked on the way. */
export interface Step {
  topic: 'resolver' | 'search' | 'aliases' | 'tries' | 'policy' | 'port' | 'pods';
  /** The name that was tried. */
  name?: string;
  text: string;
  /** Set if the look-up fails here: why, and what would work. */
  fault?: { reason: string; remedies: string[] };
}

/** The account of one look-up. */
export interface LookUp {
  from: string;
  name: string;
  port?: number;
  steps: Step[];
  /** What answers the name. */
  answer?: string;
  /** `unknown` rests on what could not be listed. */
  outcome: 'answered' | 'failed' | 'unknown';
}

export const failing = (topic: Step['topic'], text: string, reason: string, ...remedies: string[]): Step => ({
  topic,
  text,
  fault: { reason, remedies },
});
