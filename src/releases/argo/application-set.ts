import { InputError } from '../../base/errors.js';
import { asMap, asMaps, asText, getIn, isMap, mergeValues, setIn, type JsonMap } from '../../base/json.js';
import { readYaml } from '../../base/yaml.js';
import type { ReaderContext } from '../context.js';
import { attempt, found, nameOf, namespaceOf, specOf, together, type ClusterObject, type Discovered } from '../objects.js';
import { withVariables, type SiteTrace } from '../sites.js';
import { generate, PIPE_APPLICATIONS } from './generators.js';
import { withoutZeros, writtenSources } from './source.js';
import { fillPlain, fillWithHelm } from './templates.js';

const VALUES_OBJECT = ['spec', 'source', 'helm', 'valuesObject'];

/** The Applications of an ApplicationSet. A generator that cannot be followed does not stop the others. */
export async function readApplicationSet(
  context: ReaderContext,
  set: ClusterObject,
  objects: ClusterObject[],
): Promise<Discovered> {
  const spec = specOf(set);
  const isGoTemplate = spec.goTemplate === true;
  const fill = isGoTemplate ? fillWithHelm(context.helm) : fillPlain;

  const applicationsOf = async (generator: JsonMap, index: number): Promise<Discovered> => {
    const at = ['spec', 'generators', index];
    const rows = await generate({ context, set, fill, isGoTemplate, objects }, generator, (path) => set.trace([...at, ...path]));
    const [kind = ''] = Object.keys(generator).filter((key) => key !== 'selector');
    const override = withoutZeros(asMap(getIn(generator, [kind, 'template'])));
    // The values are one field to Argo CD.
    const values = getIn(override, VALUES_OBJECT);
    const merged = mergeValues(asMap(spec.template), override);
    const filled = await fill(
      { template: values ? setIn(merged, VALUES_OBJECT, values) : merged, patch: asText(spec.templatePatch) },
      rows.map(({ values }) => values),
    );
    const applications = rows.map(({ variables, trace: element }, row): ClusterObject => {
      const { template, patch: text } = asMap(filled[row]);
      const patch = (readYaml(asText(text)) ?? [''])[0] ?? {};
      if (!isMap(patch)) throw new InputError('Its templatePatch does not give a YAML map.\nCorrect it.');
      const trace: SiteTrace = (path) => {
        if (!path.length && element) return element([]);
        if (path.length && getIn(patch, path) !== undefined) return set.trace(['spec', 'templatePatch']);
        return set.trace([
          ...(path.length && getIn(override, path) !== undefined ? [...at, kind] : ['spec']),
          'template',
          ...path,
        ]);
      };
      const body = { ...mergeValues(asMap(template), patch), apiVersion: set.body.apiVersion, kind: 'Application' };
      return { ...set, body, defaultNamespace: namespaceOf(set), trace: withVariables(trace, variables) };
    });
    // Such as an annotation of a cluster whose Secret is not in git.
    const isUnfilled = ({ repoURL, path, chart }: JsonMap): boolean =>
      !repoURL || [repoURL, path, chart].some((text) => asText(text).includes('{{'));
    if (applications.flatMap(writtenSources).some(({ body }) => isUnfilled(body)))
      throw new InputError(`Its source needs a parameter that nothing in git gives.${PIPE_APPLICATIONS}`);
    return found({ objects: applications });
  };

  const read = asMaps(spec.generators).map((generator, index) =>
    attempt(
      () => ({ subject: `ApplicationSet ${nameOf(set)}`, site: set.trace(['spec', 'generators', index]) }),
      () => applicationsOf(generator, index),
    ),
  );
  return together(await Promise.all(read));
}
