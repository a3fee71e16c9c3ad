import { readFile } from 'node:fs/promises';
import { runProgram } from '../tools/program.js';

/** The arguments of the Helm that started us, where the system tells them. */
async function helmsArguments(): Promise<string[]> {
  if (process.platform === 'linux') return (await readFile(`/proc/${process.ppid}/cmdline`, 'utf8').catch(() => '')).split('\0');
  const result = await runProgram('ps', ['-o', 'args=', '-p', String(process.ppid)]);
  return result.ok ? result.stdout.split(/\s+/) : [];
}

/** Helm takes `-n` for itself, and sets the same variable whether it was given or not. */
export async function namespaceGivenToHelm(): Promise<string | undefined> {
  const { HELM_PLUGIN_NAME, HELM_NAMESPACE } = process.env;
  const words = HELM_PLUGIN_NAME ? await helmsArguments() : [];
  return words.some((word) => /^(?:-n|--namespace)(?:=|$)/.test(word)) ? HELM_NAMESPACE : undefined;
}
