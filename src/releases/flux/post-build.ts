import { dump } from 'js-yaml';
import { InputError } from '../../base/errors.js';
import { asMap, asMaps, asText, getIn, isMap } from '../../base/json.js';
import { unique } from '../../base/text.js';
import { readYaml } from '../../base/yaml.js';
import { dataOf, type Inventory } from '../inventory.js';
import { labelOf, namespaceOf, specOf, type ClusterObject } from '../objects.js';
import { UNKNOWN } from '../release.js';
import { withVariables, type Variable } from '../sites.js';
import { envsubst } from './envsubst.js';

const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';

export interface PostBuildVariables {
  known: Map<string, Variable & { isSecret: boolean }>;
  /** A ConfigMap or Secret is not in git, and may set any other variable. */
  isOpen: boolean;
}

/** The labels of the ConfigMaps and Secrets that a Kustomization takes variables from. */
export function variableSources(kustomization: ClusterObject): string[] {
  const references = asMaps(getIn(specOf(kustomization), ['postBuild', 'substituteFrom']));
  return references.map(({ kind, name }) => `${asText(kind)} ${namespaceOf(kustomization)}/${asText(name)}`);
}

/** Undefined where Flux substitutes nothing. */
export function variablesOf(kustomization: ClusterObject, find: Inventory['consume']): PostBuildVariables | undefined {
  const postBuild = asMap(specOf(kustomization).postBuild);
  const variables: PostBuildVariables = { known: new Map(), isOpen: false };
  for (const label of variableSources(kustomization)) {
    const source = find(label, kustomization);
    variables.isOpen ||= !source;
    for (const [name, { value, site }] of source ? dataOf(source) : [])
      variables.known.set(name, { name, value: value.replaceAll('\n', ''), site, isSecret: label.startsWith('Secret ') });
  }
  for (const [name, written] of Object.entries(asMap(postBuild.substitute))) {
    const value = String(written ?? '').replaceAll('\n', '');
    variables.known.set(name, {
      name,
      value,
      site: () => kustomization.trace(['spec', 'postBuild', 'substitute', name]),
      isSecret: false,
    });
  }
  return variables.known.size || variables.isOpen || postBuild.substituteStrategy === 'Always' ? variables : undefined;
}

/** As Flux does it: in the resource's text, which is then read again, so that `${PORT}` can become a number. */
export function substituted(object: ClusterObject, { known, isOpen }: PostBuildVariables, inherited: string[]): ClusterObject {
  const isExempt = ['labels', 'annotations'].some((key) => getIn(object.body, ['metadata', key, SWITCH]) === 'disabled');
  if (isExempt) return object;
  if (!/\$[{$]/.test(JSON.stringify(object.body))) return { ...object, isSubstituted: true };
  const secrets = [...inherited];
  const unknowns: string[] = [];
  const text = envsubst(dump(object.body, { lineWidth: -1, noRefs: true }), (name, hasDefault, word) => {
    const variable = known.get(name);
    // A source that is not in git may beat a default. The default still renders best, unless it is part of a host's name.
    const isOpenToo = isOpen && (!hasDefault || /\.[a-z$]|:\/\//i.test(word));
    const value = variable?.value ?? (isOpenToo ? UNKNOWN : '');
    if (value.includes(UNKNOWN)) unknowns.push(`\${${name}}`);
    else if (variable?.isSecret) secrets.push(value);
    return value;
  });
  const [body] = readYaml(text) ?? [];
  if (!isMap(body)) throw new InputError(`${labelOf(object)} is not valid YAML once its variables are substituted.\nQuote them.`);
  return {
    ...object,
    body,
    isSubstituted: true,
    trace: withVariables(object.trace, [...known.values()]),
    secrets: unique(secrets),
    unknowns: unique(unknowns),
  };
}
