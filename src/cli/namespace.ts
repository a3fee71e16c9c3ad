import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** The arguments of the Helm that started us, where the system tells them. */
function helmsArguments(): string[] {
  try {
    return process.platform === 'linux'
      ? readFileSync(`/proc/${process.ppid}/cmdline`, 'utf8').split('\0')
      : execFileSync('ps', ['-o', 'args=', '-p', String(process.ppid)], { encoding: 'utf8', stdio: 'pipe' }).split(/\s+/);
  } catch {
    return [];
  }
}

/** Helm takes `-n` for itself, and sets the same variable whether it was given or not. */
export function namespaceGivenToHelm(): string | undefined {
  const { HELM_PLUGIN_NAME, HELM_NAMESPACE } = process.env;
  return HELM_PLUGIN_NAME && helmsArguments().some((word) => /^(?:-n|--namespace)(?:=|$)/.test(word))
    ? HELM_NAMESPACE
    : undefined;
}
