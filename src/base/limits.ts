const MIB = 1024 * 1024;

/** Listed in docs/usage.md. The two chart sizes are Helm's own. */
export const LIMITS = {
  fileBytes: 5 * MIB,
  chartBytes: 100 * MIB,
  chartFiles: 50_000,
  /** A values file, a config, a rule or a baseline. */
  userFileBytes: 32 * MIB,
  outputBytes: 128 * MIB,
  folderDepth: 40,
  subchartDepth: 16,
  nesting: 400,
  yamlNodes: 5_000_000,
} as const;

export function mebibytes(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
