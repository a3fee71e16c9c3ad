import { availableParallelism } from 'node:os';
import { version } from '#compiled-schemas';
import { Command, Option } from 'commander';
import { DEFAULTS } from '../config/settings.js';
import type { Options } from '../lint/options.js';
import { FORMATS, type Format } from '../report/formats.js';
import { NAME_FORMATS, type NameFormat } from '../report/names.js';
import { collect, collectList, count, domain, DNS_NAME, matching, output, seconds, shard, type Output } from './flag-values.js';

/** The options that only say how a result is printed. */
export interface CommandOptions extends Options {
  printNames?: NameFormat;
  format?: Format;
  output?: Output[];
  quiet?: boolean;
  verbose?: boolean;
  listRules?: boolean;
  explain?: string;
  lsp?: boolean;
}

const EXAMPLES = `
Examples:
  helm lint-dns ./chart                  check a chart
  helm lint-dns ./chart --fix            and repair what can be proved
  helm lint-dns charts --changed-since origin/main
  helm lint-dns repo/app -f mine.yaml --cluster-domain k8s.corp.example
  kustomize build | helm lint-dns -      check rendered manifests
  helm lint-dns --explain host-network-dns-policy

Exit codes:
  0  everything was checked, and no finding reaches --fail-on
  1  a finding does
  2  something could not be checked`;

export function createCommand(): Command {
  const alone = ['fix', 'diff', 'baseline', 'updateBaseline', 'format'];
  const ofRepository = ['fix', 'diff', 'valuesSet', 'changedSince', 'newSince', 'shard', 'lsp', 'printValues', 'printPatch'];
  const ofChart = ['repo', 'version', 'values', 'set', 'setString', 'setJson', 'setFile', 'setLiteral', 'postRenderer'];
  return new Command('helm lint-dns')
    .description("Find the DNS faults that break a chart on other people's clusters.")
    .usage('[PATH...] [flags]')
    .argument(
      '[PATH...]',
      'chart folders, .tgz archives, folders of charts, remote charts, files of rendered manifests, or - for standard input (default: those of ct.yaml, or ".")',
    )
    .optionsGroup('Values:')
    .option('-f, --values <file>', 'values that lie over every set; repeatable', collectList)
    .option('--set <key=value>', 'as in Helm; so are the next four', collect)
    .option('--set-string <key=value>', 'a string', collect)
    .option('--set-json <key=json>', 'a JSON value', collect)
    .option('--set-file <key=file>', "a file's content", collect)
    .option('--set-literal <key=value>', 'a string, taken as it is', collect)
    .option('--values-set <glob>', 'each file is one more values set; repeatable', collect)
    .option(
      '--release-name <name>',
      `the release to render (default: "${DEFAULTS.releaseName}")`,
      matching(`(?=.{1,53}$)${DNS_NAME}`, 'Helm takes up to 53 lower-case letters, digits, hyphens and dots.'),
    )
    .option('-n, --namespace <name>', `the namespace to render in (default: "${DEFAULTS.namespace}")`)
    .option(
      '--kube-version <version>',
      'the Kubernetes version (default: one that the chart allows)',
      matching('v?\\d+\\.\\d+(?:\\.\\d+)?(?:[-+][\\w.+-]*)?', 'Give a version such as 1.33.0.'),
    )
    .option('-a, --api-versions <api>', 'APIs that the cluster offers; repeatable', collectList)
    .option('--skip-schema-validation', 'do not hold the values to values.schema.json')
    .option('--no-explore', 'render only the supplied values sets')
    .addOption(new Option('--exhaustive', 'change each switch and mode under each naming, with no shortcut').conflicts('explore'))
    .option('--max-renders <n>', 'stop exploring at n renders a chart (default: a bound that grows with the chart)', count)
    .optionsGroup('Installing:')
    .addOption(
      new Option(
        '--cluster-domain <domain>',
        'check one installation on a cluster with this domain; for releases, also DESTINATION=DOMAIN',
      )
        .argParser(domain)
        .conflicts(['valuesSet', 'fix', 'diff']),
    )
    .addOption(new Option('--print-values', 'print the values that move the chart to that domain').conflicts(alone))
    .addOption(
      new Option('--print-patch', 'print the kustomize patches for what values cannot mend').conflicts([
        ...alone,
        'printValues',
        'printSubjects',
      ]),
    )
    .option('--post-renderer <name>', 'as in Helm: applied before the output is judged')
    .option('--post-renderer-args <arg>', 'an argument for it; repeatable', collect)
    .addOption(
      new Option(
        '--releases [path]',
        "check a cluster's Flux or Argo CD releases, or with - the output of helmfile build; repeatable",
      )
        .preset('.')
        .argParser(collect),
    )
    .optionsGroup('A running cluster:')
    .option('--whole-cluster', 'the manifests or releases are all that there is, so every name needs its Service')
    .addOption(
      new Option('--live', "check the cluster of Helm's kube context, as kubectl lists it").conflicts([
        ...ofRepository,
        ...ofChart,
        'releases',
      ]),
    )
    .addOption(
      new Option('--resolve <name[:port]>', 'explain one look-up').conflicts([
        ...ofRepository,
        'updateBaseline',
        'output',
        'printSubjects',
        'printNames',
      ]),
    )
    .option('--from <kind/name>', 'by the pods of this workload')
    .optionsGroup('Remote charts, as in "helm pull":')
    .option('--repo <url>', 'the repository of a remote chart')
    .option('--version <version>', 'its version, or a range')
    .option('--devel', 'take pre-releases too')
    .option('--username <name>', 'log in to its repository')
    .option('--password <password>', 'with this password')
    .option('--pass-credentials', 'send them to other hosts that the repository names')
    .option('--ca-file <file>', 'trust the servers that this CA has signed')
    .option('--cert-file <file>', 'a client certificate')
    .option('--key-file <file>', "that certificate's key")
    .option('--insecure-skip-tls-verify', "do not check a server's certificate")
    .option('--plain-http', 'reach an oci:// registry without TLS')
    .optionsGroup('Dependencies:')
    .option('--charts-from <dir>', 'take charts from this folder before any download; repeatable', collect)
    .addOption(
      new Option('--dependency-build', 'download the missing ones in the versions of Chart.lock').conflicts('dependencyUpdate'),
    )
    .option('--dependency-update', 'download the missing ones in the newest allowed versions')
    .option('--skip-missing-dependencies', 'check a chart without those that are missing')
    .option('--offline', 'download nothing')
    .optionsGroup('Selecting charts:')
    .option('--changed-since <ref>', 'only the charts that differ from the merge base with ref')
    .addOption(
      new Option('--new-since <ref>', 'only the findings that the merge base with ref does not have').conflicts([
        'changedSince',
        'updateBaseline',
      ]),
    )
    .option('--shard <i/n>', 'only the i-th of n parts of the charts', shard)
    .optionsGroup('Rules:')
    .option('--config <file>', 'the config (default: the nearest .helm-lint-dns.yaml above each chart)')
    .option('--rules-dir <dir>', 'a folder of your own rules; repeatable', collect)
    .option('--baseline <file>', 'fail only on findings that are not in this file')
    .option('--no-baseline', "show what the config's baseline hides")
    .option('--update-baseline', 'write the findings to the file of --baseline')
    .option('--list-rules', 'list the rules')
    .option('--explain <rule>', 'describe one rule, with examples')
    .addOption(
      new Option('--print-subjects', 'print what rules are given, as JSON').conflicts([
        ...alone.filter((name) => name !== 'format'),
        'printValues',
      ]),
    )
    .addOption(
      new Option('--print-names [format]', 'print who dials which name, and what answers it')
        .choices(NAME_FORMATS)
        .preset('table')
        .conflicts([...alone, 'printValues', 'printPatch', 'printSubjects']),
    )
    .optionsGroup('Fixing:')
    .option('--fix', 'make the repairs that leave the output as it is')
    .addOption(new Option('--diff', 'print those repairs as a patch, and write nothing').conflicts('updateBaseline'))
    .option('--unsafe-fixes', 'also the repairs that change the output on purpose')
    .option('--domain-key <key>', 'the value that a repair adds for the domain (default: clusterDomain, or global.clusterDomain)')
    .optionsGroup('Reporting:')
    .addOption(new Option('--format <format>', 'the report on standard output (default: text)').choices(FORMATS))
    .option('--output <format=file>', 'also write a report to a file; repeatable', output)
    .addOption(
      new Option('--fail-on <level>', 'the lowest level that fails the run (default: error)').choices([
        'error',
        'warning',
        'note',
        'never',
      ]),
    )
    .addOption(new Option('--strict', 'the same as --fail-on warning').conflicts('failOn'))
    .option('-q, --quiet', 'hide notes')
    .option('--verbose', 'list the sets that were tried and the places that were not reached')
    .optionsGroup('Running:')
    .addOption(
      new Option('-j, --jobs <n>', 'renders side by side')
        .argParser(count)
        .default(availableParallelism() + 1, 'one more than the cores'),
    )
    .option('--timeout <duration>', 'the time limit of one run of Helm, as in 90 or 5m0s', seconds, DEFAULTS.timeoutSeconds)
    .option('--cache', 'reuse the findings of charts that have not changed')
    .addOption(
      new Option('--cache-dir <dir>', "where to keep them (default: under Helm's cache folder)").implies({ cache: true }),
    )
    .option('--lsp', 'serve the Language Server Protocol on standard input and output')
    .option('--debug', 'show the stack of an internal error')
    .version(version, '--plugin-version', "print the plugin's version")
    .helpOption('-h, --help', 'print this help')
    .addHelpText('after', EXAMPLES)
    .showHelpAfterError('See "helm lint-dns --help".')
    .exitOverride();
}

/** The options of a command that has parsed its arguments. */
export function optionsOf(command: Command): CommandOptions {
  const { clusterDomain: domains = new Map<string, string>(), ...options } = command.opts<
    Omit<CommandOptions, 'clusterDomain'> & { clusterDomain?: Map<string, string> }
  >();
  const destinationDomains = new Map([...domains].filter(([destination]) => destination));
  return { ...options, paths: command.args, clusterDomain: domains.get(''), destinationDomains };
}
