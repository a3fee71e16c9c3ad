/** Made from `schemas/` by `scripts/build.js`, so that a run compiles no schema of ours. */
declare module '#compiled-schemas' {
  import type { ValidateFunction } from 'ajv';

  /** By path under `schemas/`, without the extension. */
  export const schemas: Record<string, unknown>;
  export const validators: Record<string, ValidateFunction>;
  export const version: string;
  /** Differs between any two builds that could give different results. */
  export const buildId: string;
}
