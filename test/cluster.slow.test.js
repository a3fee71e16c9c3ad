import { isIP } from 'node:net';
import fc from 'fast-check';
import { loadAll } from 'js-yaml';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { walk } from '../src/base/json.ts';
import { exampleText } from '../src/report/rule-docs.ts';
import { resolve } from '../src/cluster/resolve.ts';
import { BUILT_IN_RULES } from '../src/rules/rule.ts';
import { chart } from './support/charts.js';
import { Cluster, controlPlanePrograms } from './support/cluster.js';
import { podOf, resourcesOf, serviceOf, violationsIn, workloadOf } from './support/findings.js';
import { manifestAtTheEdge } from './support/generated-manifests.js';
import { Workspace } from './support/workspace.js';

const DOMAIN = 'k8s.example';
const KUBE_VERSION = '1.34.0';

const programs = controlPlanePrograms();
const withCluster = programs ? test : test.skip;
const cluster = new Cluster(DOMAIN);

if (programs) await cluster.start(programs);
test.after(() => cluster.stop());

const inNamespace = (namespace, manifest) => ({ ...manifest, metadata: { namespace, ...manifest.metadata } });

/** Only what DNS records come from. */
const install = (namespace, manifests, isReady) =>
  cluster.install(
    namespace,
    manifests.filter(({ kind }) => /^(?:Service|Pod|Deployment|StatefulSet)$/.test(kind)),
    isReady,
  );

withCluster('the invalid-* rules agree with a server-side dry run, both ways', async () => {
  const verdicts = { accepted: 0, refused: 0 };
  const disagreements = [];
  for (const manifest of fc.sample(manifestAtTheEdge, { seed: 53, numRuns: 2000 })) {
    const refusal = await cluster.refusalOf(inNamespace('default', manifest));
    // A long name of a resource is dns-name-too-long's, and the kubelet judges the length of a full host name.
    const ours = violationsIn([manifest], /^invalid-|^dns-name-too-long$/, { kubeVersion: KUBE_VERSION })
      .filter(({ severity, message }) => severity === 'error' && !/accepts|kubelet/.test(message))
      .map(({ message }) => message);
    verdicts[refusal ? 'refused' : 'accepted']++;
    if (Boolean(refusal) !== ours.length > 0) disagreements.push({ manifest: JSON.stringify(manifest), refusal, ours });
  }
  assert.equal(disagreements.slice(0, 5), []);
  assert.ok(Math.min(verdicts.accepted, verdicts.refused) > 600, JSON.stringify(verdicts));
});

withCluster("a StatefulSet's name of 52 characters gets its pod, and one of 63 is accepted and does not", async () => {
  const named = (length) => ({ ...workloadOf('StatefulSet', 'app'), metadata: { name: 'a'.repeat(length) } });
  await install('long-names', [named(52)]);
  await cluster.create(inNamespace('long-names', named(63)));
  const { message } = await cluster.until('its pod is refused', async () =>
    (await cluster.list('v1', 'Event', 'long-names')).find(({ reason }) => reason === 'FailedCreate'),
  );
  assert.match(message, 'must be no more than 63');
  const counts = [52, 63].map((length) => violationsIn([named(length)], /^dns-name-too-long$/).length);
  assert.equal(counts, [0, 1]);
});

withCluster('resolve agrees with CoreDNS', async () => {
  const selecting = (app, spec) => ({ selector: { app }, ...spec });
  const headless = (app, spec) => selecting(app, { clusterIP: 'None', ...spec });
  const members = (name, serviceName, spec) =>
    workloadOf('StatefulSet', name, {}, { serviceName, replicas: 2, podManagementPolicy: 'Parallel', ...spec });
  const annotations = { 'service.alpha.kubernetes.io/tolerate-unready-endpoints': 'true' };
  const shop = [
    serviceOf('web', selecting('web')),
    serviceOf('idle'),
    serviceOf('outside', { type: 'ExternalName', externalName: 'db.example.com' }),
    serviceOf('alias', { type: 'ExternalName', externalName: `web.shop.svc.${DOMAIN}` }),
    serviceOf('peers', headless('db')),
    serviceOf('spare', headless('db')),
    members('db', 'peers'),
    serviceOf('ordinary', selecting('cache')),
    members('cache', 'ordinary', { ordinals: { start: 1 } }),
    serviceOf('astray', headless('web')),
    members('lost', 'astray'),
    serviceOf('waiting', headless('unready-a'), { annotations }),
    members('unready-a', 'waiting'),
    serviceOf('published', headless('unready-b', { publishNotReadyAddresses: true })),
    members('unready-b', 'published'),
    serviceOf('mail', headless('relay')),
    podOf({ hostname: 'smtp', subdomain: 'mail' }, 'relay'),
    podOf({ subdomain: 'astray' }, 'web'),
  ];
  const depot = [serviceOf('web'), serviceOf('stock')];
  const isReady = (name) => !name.startsWith('unready');
  await install('shop', shop, ({ metadata }) => isReady(metadata.name));
  await install('depot', depot);

  const resources = resourcesOf([...shop, ...depot.map((manifest) => inNamespace('depot', manifest))], 'shop');
  const services = [...resources.serviceNames, 'absent', 'WEB'];
  const perPod = [
    'db-0.peers',
    'db-1.peers',
    'db-2.peers',
    'db-00.peers',
    'db-0.spare',
    'db-0',
    'cache-0.ordinary',
    'cache-2.ordinary',
  ]
    .concat(['lost-0.astray', 'web.astray', 'smtp.mail', 'relay.mail', 'unready-a-0.waiting', 'unready-b-1.published'])
    .concat(['a.db-0.peers', 'a.web']);
  const endings = [
    '',
    '.',
    '.shop',
    '.depot',
    '.svc',
    '.shop.svc',
    '.shop.svc.',
    '.shop.svc.k8s',
    '.shop.svc.cluster.local',
  ].concat([`.shop.svc.${DOMAIN}`, `.shop.svc.${DOMAIN}.`, `.depot.svc.${DOMAIN}`, `.shop.${DOMAIN}`]);
  const disagreements = [];
  let answered = 0;
  for (const from of ['shop', 'depot']) {
    for (const name of [...services, ...perPod].flatMap((start) => endings.map((end) => start + end))) {
      const answer = resolve(resources, name, from, DOMAIN);
      const ours = Boolean(answer) && (!answer.needsReadyPod || isReady(answer.service.body.spec.selector.app));
      const theirs = Boolean(await cluster.lookUp(name, from));
      answered += Number(theirs);
      if (ours !== theirs) disagreements.push(`${name} from ${from}: CoreDNS ${theirs ? 'answers' : 'does not'}`);
    }
  }
  assert.equal(disagreements, []);
  assert.ok(answered > 100, `${answered} names were answered`);
});

/** The rules of which any message matches. */
function rulesThatSay(claim) {
  return BUILT_IN_RULES.filter(({ schema }) => {
    let isSaid = false;
    walk(schema, (value, path) => void (isSaid ||= path.at(-1) === 'message' && claim.test(value)));
    return isSaid;
  });
}

/** Renders both examples as the finding in the bad one is reproduced, each for a namespace of its own. */
async function renderExamples({ id, examples }) {
  const filesOf = (side) =>
    Object.fromEntries(Object.entries(examples[side]).map(([name, text]) => [name, `${exampleText(text)}\n`]));
  const workspace = new Workspace({ ...chart(filesOf('bad'), 'bad'), ...chart(filesOf('good'), 'good') });
  const { findings } = await workspace.report(['bad', ...(examples.args ?? [])]);
  const reproduce = findings.find(({ rule }) => rule === id).reproduce ?? ['helm', 'template', 'myrelease', 'bad'];
  const render = async (side) => {
    const namespace = `${id}-${side}`;
    const args = reproduce
      .slice(1)
      .filter((word, index, words) => word !== '--show-only' && words[index - 1] !== '--show-only')
      .map((word) => (word === 'bad' ? side : word));
    const { status, stdout, stderr } = await workspace.helm(...args, '--namespace', namespace, ...(SCENES[id]?.flags ?? []));
    assert.is(status, 0, stderr);
    return { namespace, manifests: loadAll(stdout).filter(Boolean) };
  };
  return { bad: await render('bad'), good: await render('good') };
}

const hostsIn = ({ namespace, manifests }) =>
  resourcesOf(manifests, namespace)
    .hostNames()
    .map(({ text }) => text);

const SET_DOMAIN = ['--set', `clusterDomain=${DOMAIN}`];

/**
 * What a rule's examples need beyond the usual, which is that every pod is ready, and looks up the hosts in the text
 * through its search list: `flags` for Helm, `isReady`, the `names` to look up, and `lookUp`.
 */
const SCENES = {
  'hardcoded-cluster-domain': { flags: SET_DOMAIN },
  'cluster-domain-in-values': {
    flags: SET_DOMAIN,
    // The Service that stands in for the one from elsewhere lies in the example's namespace.
    names: (example) => hostsIn(example).map((name) => name.replace('.shared.', `.${example.namespace}.`)),
  },
  'missing-cluster-domain-value': { flags: SET_DOMAIN },
  'malformed-dns-name': { flags: ['--set', `dnsBase=svc.${DOMAIN}`] },
  'unqualified-service-name': { flags: SET_DOMAIN, lookUp: (name) => cluster.ask(name) },
  'unready-peer-names': { isReady: () => false },
  'pod-name-as-host': {
    names: async ({ namespace }) =>
      (await cluster.list('v1', 'Pod', namespace)).map((pod) =>
        pod.spec.containers[0].env[0].valueFrom.fieldRef.fieldPath.split('.').reduce((value, key) => value[key], pod),
      ),
    lookUp: (name, namespace) => isIP(name) || cluster.lookUp(name, namespace),
  },
};

async function refusalsOf({ manifests }) {
  const refusals = await Promise.all(manifests.map((manifest) => cluster.refusalOf(inNamespace('default', manifest))));
  return refusals.filter(Boolean);
}

/** The names in each example that do not resolve, once it is installed. */
async function unresolvedNames(id, { bad, good }) {
  const { isReady, names = hostsIn, lookUp = (name, namespace) => cluster.lookUp(name, namespace) } = SCENES[id] ?? {};
  // An example without Services is about a Service from elsewhere.
  const hasServices = [...bad.manifests, ...good.manifests].some(({ kind }) => kind === 'Service');
  const assumed = hasServices ? [] : [...new Set(hostsIn(good).map((name) => name.split('.')[0]))];
  const unresolvedIn = async (example) => {
    await install(example.namespace, [...example.manifests, ...assumed.map((name) => serviceOf(name))], isReady);
    const used = await names(example);
    const answers = await Promise.all(used.map((name) => lookUp(name, example.namespace)));
    return used.filter((_, index) => !answers[index]);
  };
  return { bad: await unresolvedIn(bad), good: await unresolvedIn(good) };
}

// A client that refuses a certificate is no part of the control plane.
const refusing = rulesThatSay(/(?<!\bclient\b[^.]*)\brefuses?\b/);
const unresolving = rulesThatSay(/\b(?:does|will) not resolve|resolves on no cluster/);

test('the rules that make each claim are found', () => {
  assert.ok(refusing.some(({ id }) => id === 'invalid-dns-name'));
  assert.ok(unresolving.some(({ id }) => id === 'dangling-service-name'));
  for (const id of Object.keys(SCENES))
    assert.ok(
      unresolving.some((rule) => rule.id === id),
      `${id} needs no scene`,
    );
});

for (const rule of refusing) {
  withCluster(`${rule.id}: the API server refuses the bad example, and takes the good one`, async () => {
    const { bad, good } = await renderExamples(rule);
    assert.not.equal(await refusalsOf(bad), []);
    assert.equal(await refusalsOf(good), []);
  });
}

// What the API server refuses cannot be installed to look its names up.
for (const rule of unresolving.filter((each) => !refusing.includes(each))) {
  withCluster(`${rule.id}: CoreDNS fails a name of the bad example, and none of the good one`, async () => {
    const { bad, good } = await unresolvedNames(rule.id, await renderExamples(rule));
    assert.not.equal(bad, []);
    assert.equal(good, []);
  });
}

test.run();
