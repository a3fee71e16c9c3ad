import { homedir } from 'node:os';
import path from 'node:path';
import { context } from '../base/context.js';
import { InputError } from '../base/errors.js';
import { asMap, asMaps, asText, getIn, parseJson, type JsonMap } from '../base/json.js';
import { withoutUrlLogins } from '../base/secret-syntax.js';
import { runProgram, type ProgramFailure, type ProgramResult } from './program.js';
import type { Scratch } from './scratch.js';

/** Helm takes its `--kube-*` flags for itself, and hands them to a plugin in these variables. */
const FLAGS_BY_VARIABLE = {
  HELM_KUBECONTEXT: '--context',
  HELM_KUBEAPISERVER: '--server',
  HELM_KUBEASUSER: '--as',
  HELM_KUBECAFILE: '--certificate-authority',
  HELM_KUBETLS_SERVER_NAME: '--tls-server-name',
};

const TOKEN_USER = 'helm-lint-dns';

type Call = (args: string[]) => Promise<ProgramResult>;

function callerFor(scratch: Scratch, timeoutSeconds: number): Call {
  const { env } = context();
  const flags = [
    ...Object.entries(FLAGS_BY_VARIABLE).flatMap(([variable, flag]) => (env[variable] ? [`${flag}=${env[variable]}`] : [])),
    ...(env.HELM_KUBEASGROUPS?.split(',').filter(Boolean) ?? []).map((group) => `--as-group=${group}`),
    ...(env.HELM_KUBEINSECURE_SKIP_TLS_VERIFY === 'true' ? ['--insecure-skip-tls-verify'] : []),
    ...(env.HELM_KUBETOKEN ? [`--user=${TOKEN_USER}`] : []),
    `--cache-dir=${scratch.folder().root}`,
  ];
  // On a command line, every user of the machine would see the token.
  const users = [{ name: TOKEN_USER, user: { token: env.HELM_KUBETOKEN } }];
  const kubeconfigs = env.HELM_KUBETOKEN && [
    scratch.write(JSON.stringify({ apiVersion: 'v1', kind: 'Config', users }), '.json'),
    env.KUBECONFIG || path.join(env.HOME || homedir(), '.kube', 'config'),
  ];
  const more = kubeconfigs ? { KUBECONFIG: kubeconfigs.join(path.delimiter) } : {};
  return (args) => runProgram('kubectl', [...args, ...flags], { scratch, timeoutSeconds, env: more, input: '' });
}

/** Its last line, after those that it logs on each try. */
const saidBy = ({ reason }: ProgramFailure): string =>
  withoutUrlLogins(reason.trim().split('\n').at(-1) ?? '').replace(/^error: |[.?]$/g, '');

/** The user's kubectl, aimed at the cluster that Helm would use. It only lists. */
export class Kubectl {
  private constructor(
    private readonly call: Call,
    readonly contextName: string,
    readonly contextNamespace: string,
  ) {}

  /** Without a context, kubectl would try a server on this machine. So the kubeconfig is read first. */
  static async open(scratch: Scratch, timeoutSeconds: number): Promise<Kubectl> {
    const { HELM_KUBEAPISERVER, HELM_KUBECONTEXT, KUBERNETES_SERVICE_HOST } = context().env;
    const call = callerFor(scratch, timeoutSeconds);
    const config = await call(['config', 'view', '--minify', '--output=json']);
    if (config.ok) {
      const current = asMap(getIn(parseJson(config.stdout), ['contexts', 0]));
      return new Kubectl(call, asText(current.name), asText(asMap(current.context).namespace) || 'default');
    }
    if (config.failure === 'missing')
      throw new InputError(
        '--live needs kubectl, which is not on the PATH. Install it, or name a file that "kubectl get -o yaml" wrote.',
      );
    const hasNoContext = !HELM_KUBECONTEXT && config.reason.includes('current-context must exist');
    if (hasNoContext && (HELM_KUBEAPISERVER || KUBERNETES_SERVICE_HOST)) return new Kubectl(call, 'cluster', 'default');
    throw new InputError(
      `--live has no kube context to read: ${hasNoContext ? 'none is current' : saidBy(config)}. Choose one with --kube-context NAME or --kubeconfig FILE; "kubectl config get-contexts" lists them.`,
    );
  }

  /** What the server can list, as `deployments.apps`. */
  async resources(): Promise<string[]> {
    const result = await this.call(['api-resources', '--verbs=list', '--output=name', '--request-timeout=20s']);
    const names = result.stdout.split(/\s+/);
    // One extension API that is down fails the command, and leaves the other names.
    if (!result.ok && !names.includes('services')) throw this.errorOf('ask what the cluster has', result);
    return names;
  }

  /** In one namespace, or else in all. Undefined if the user may not. */
  async list(resource: string, namespace?: string): Promise<JsonMap[] | undefined> {
    const result = await this.call([
      'get',
      resource,
      namespace ? `--namespace=${namespace}` : '--all-namespaces',
      '--output=json',
    ]);
    if (result.ok) return asMaps(getIn(parseJson(result.stdout), ['items']));
    if (result.reason.includes('(Forbidden)')) return undefined;
    throw this.errorOf(`list ${resource}`, result);
  }

  private errorOf(task: string, failure: ProgramFailure): InputError {
    const nextStep =
      failure.failure === 'overflow'
        ? 'Narrow the check with -n.'
        : /Unauthorized|logged in|credentials/.test(failure.reason)
          ? 'Log in again.'
          : 'Check that its server is up and can be reached, or choose another with --kube-context.';
    return new InputError(`kubectl could not ${task} in the context ${this.contextName}: ${saidBy(failure)}. ${nextStep}`);
  }
}
