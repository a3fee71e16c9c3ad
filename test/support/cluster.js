import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';
import { fromCondaForge, onPath } from '../../scripts/lib/tools.js';

const LOOPBACK = '127.0.0.1';
const PATIENCE_MS = 180_000;
const NDOTS = 5;
/** Each has a context of its name. The tenant may do only what a test grants. */
const GROUPS_BY_USER = { test: 'system:masters', viewer: 'system:masters', tenant: 'tenants' };

/** The programs of a control plane, or nothing where they cannot be installed. */
export function controlPlanePrograms() {
  if (process.platform !== 'linux') return undefined;
  const kubernetes = (program) => fromCondaForge('kubernetes1.34', 'kubernetes-server=1.34', program);
  const programs = {
    etcd: fromCondaForge('etcd', 'etcd', 'etcd'),
    apiServer: kubernetes('kube-apiserver'),
    controllers: kubernetes('kube-controller-manager'),
    coreDns: fromCondaForge('coredns', 'coredns', 'coredns'),
    kubectl: onPath('kubectl') ?? fromCondaForge('kubectl', 'kubernetes-client', 'kubectl'),
  };
  return Object.values(programs).every(Boolean) ? programs : undefined;
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, LOOPBACK));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

function collectionOf({ apiVersion, kind, metadata: { namespace } = {} }) {
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie').replace(/ss$/, 'sse')}s`;
  const group = apiVersion.includes('/') ? 'apis' : 'api';
  return `/${group}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
}

/** With no upstream, a name outside the zone fails. */
function orNothing(error) {
  if (/^E(?:NOTFOUND|NODATA|SERVFAIL|REFUSED|BADNAME)$/.test(error.code)) return undefined;
  throw error;
}

const flags = (settings) => Object.entries(settings).map(([name, value]) => `--${name}=${value}`);

/** etcd, an API server, a controller manager and CoreDNS, all on loopback. There is no kubelet: `runPods` plays its part. */
export class Cluster {
  #folder = mkdtempSync(path.join(tmpdir(), 'lint-dns-cluster-'));
  #token = randomUUID();
  #servers = [];
  #resolver = new Resolver({ timeout: 5000, tries: 3 });
  #agent;
  #port;
  #podCount = 0;

  /** `plugins` are further lines of the Corefile. */
  constructor(domain, plugins = []) {
    this.domain = domain;
    this.plugins = plugins;
    process.on('exit', () => this.#kill());
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
  }

  async start(programs) {
    const [etcd, peers, api, dns] = await freePorts(4);
    this.#port = api;
    this.dnsPort = dns;
    await this.#startApiServer(programs, `http://${LOOPBACK}:${etcd}`, `http://${LOOPBACK}:${peers}`);
    const kubeconfig = this.#write('kubeconfig', JSON.stringify(this.#kubeconfig()));
    this.kubeconfig = kubeconfig;
    const controllers = 'statefulset,job,deployment,replicaset,endpoint,endpointslice';
    this.#spawn(programs.controllers, flags({ kubeconfig, controllers, 'secure-port': 0, 'leader-elect': false }));
    const corefile = `.:${dns} {\nbind ${LOOPBACK}\n${this.plugins.join('\n')}\nkubernetes ${this.domain} {\nkubeconfig ${kubeconfig} test\n}\n}\n`;
    this.#spawn(programs.coreDns, ['-conf', this.#write('Corefile', corefile)]);
    this.#resolver.setServers([`${LOOPBACK}:${dns}`]);
    await this.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'node' } });
    const metadata = { name: 'coredns', namespace: 'kube-system' };
    await this.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { Corefile: corefile } });
    await this.until('CoreDNS answers', () => this.ask(`kubernetes.default.svc.${this.domain}`).catch(() => false));
  }

  async #startApiServer(programs, clients, peers) {
    this.#spawn(
      programs.etcd,
      flags({
        'data-dir': path.join(this.#folder, 'etcd'),
        'listen-client-urls': clients,
        'advertise-client-urls': clients,
        'listen-peer-urls': peers,
        'initial-advertise-peer-urls': peers,
        'initial-cluster': `default=${peers}`,
      }),
    );
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const key = this.#write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
    const tokens = Object.entries(GROUPS_BY_USER).map(([user, group]) => `${this.tokenOf(user)},${user},${user},${group}\n`);
    const audit = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'Metadata', users: ['viewer'] }] };
    this.#spawn(
      programs.apiServer,
      flags({
        'etcd-servers': clients,
        'bind-address': LOOPBACK,
        'advertise-address': LOOPBACK,
        'secure-port': this.#port,
        // The default reconciler refuses a loopback address.
        'endpoint-reconciler-type': 'none',
        'cert-dir': this.#folder,
        'token-auth-file': this.#write('tokens.csv', tokens.join('')),
        'authorization-mode': 'RBAC',
        'audit-policy-file': this.#write('audit.json', JSON.stringify(audit)),
        'audit-log-path': path.join(this.#folder, 'audit.log'),
        'service-account-issuer': 'test',
        'service-account-key-file': key,
        'service-account-signing-key-file': key,
        'service-cluster-ip-range': '127.96.0.0/16',
        'disable-admission-plugins': 'ServiceAccount',
        'feature-gates': 'HostnameOverride=true',
      }),
    );
    await this.until('the API server is ready', async () => {
      try {
        this.#agent?.destroy();
        this.#agent = new Agent({ keepAlive: true, ca: readFileSync(path.join(this.#folder, 'apiserver.crt')) });
        return (await this.#call('GET', '/readyz')).isOk;
      } catch {
        return false;
      }
    });
  }

  #kubeconfig() {
    const cluster = {
      server: `https://${LOOPBACK}:${this.#port}`,
      'certificate-authority': path.join(this.#folder, 'apiserver.crt'),
    };
    return {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster }],
      users: Object.keys(GROUPS_BY_USER).map((name) => ({ name, user: { token: this.tokenOf(name) } })),
      contexts: Object.keys(GROUPS_BY_USER).map((name) => ({
        name,
        context: { cluster: 'test', user: name, namespace: 'shop' },
      })),
      'current-context': 'test',
    };
  }

  tokenOf(user) {
    return `${user}-${this.#token}`;
  }

  /** What the API server has logged of the viewer. */
  viewersRequests() {
    return readFileSync(path.join(this.#folder, 'audit.log'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  }

  #write(name, content) {
    writeFileSync(path.join(this.#folder, name), content);
    return path.join(this.#folder, name);
  }

  #spawn(program, args) {
    const child = spawn(program, args, { env: {}, stdio: ['ignore', 'ignore', 'pipe'] });
    const server = { name: path.basename(program), child, log: '', closed: once(child, 'close') };
    child.stderr.on('data', (chunk) => (server.log = (server.log + chunk).slice(-2000)));
    this.#servers.push(server);
  }

  #kill() {
    for (const { child } of this.#servers) child.kill('SIGKILL');
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }

  /** The kubeconfig stays. */
  async stopServers() {
    this.#agent?.destroy();
    for (const { child } of this.#servers) child.kill('SIGKILL');
    await Promise.all(this.#servers.map(({ closed }) => closed));
  }

  async stop() {
    await this.stopServers();
    this.#kill();
  }

  /** Waits for `probe` to give something, and gives that. */
  async until(what, probe) {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const result = await probe();
      if (result) return result;
      const ended = this.#servers.find(({ child }) => child.exitCode !== null || child.signalCode);
      if (ended) throw new Error(`${ended.name} ended while waiting until ${what}:\n${ended.log}`);
      if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}`);
      await pause(200);
    }
  }

  async #call(method, url, body) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { authorization: `Bearer ${this.tokenOf('test')}`, 'content-type': type };
    const sent = request({ host: LOOPBACK, port: this.#port, path: url, method, headers, agent: this.#agent });
    const [response] = await once(sent.end(body && JSON.stringify(body)), 'response');
    return { isOk: response.statusCode < 300, status: response.statusCode, answer: await text(response) };
  }

  async #demand(method, url, body) {
    const { isOk, answer } = await this.#call(method, url, body);
    if (!isOk) throw new Error(`${method} ${url}: ${answer}`);
    return JSON.parse(answer);
  }

  create(manifest) {
    return this.#demand('POST', collectionOf(manifest), manifest);
  }

  async list(apiVersion, kind, namespace) {
    return (await this.#demand('GET', collectionOf({ apiVersion, kind, metadata: { namespace } }))).items;
  }

  /** Why a server-side dry run refuses the manifest, with fields checked strictly as by kubectl. Nothing if it accepts it. */
  async refusalOf(manifest) {
    const url = `${collectionOf(manifest)}?dryRun=All&fieldValidation=Strict`;
    const { isOk, status, answer } = await this.#call('POST', url, manifest);
    if (!isOk && status !== 400 && status !== 422) throw new Error(`POST ${url}: ${answer}`);
    return isOk ? undefined : JSON.parse(answer).message;
  }

  /** Creates the namespace and the manifests in it, and waits until CoreDNS has their records. */
  async install(namespace, manifests, isReady) {
    await this.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    for (const manifest of manifests) await this.create({ ...manifest, metadata: { namespace, ...manifest.metadata } });
    const workloads = manifests.filter(({ kind }) => /^(?:Pod|Deployment|StatefulSet)$/.test(kind));
    await this.runPods(
      namespace,
      workloads.reduce((sum, { spec }) => sum + (spec.replicas ?? 1), 0),
      isReady,
    );
    await this.settle(namespace);
  }

  /** Waits for `count` pods in the namespace, and reports each as running. Their addresses are only ever data. */
  async runPods(namespace, count, isReady = () => true) {
    const started = new Set();
    await this.until(`${namespace} has ${count} pods`, async () => {
      for (const pod of await this.list('v1', 'Pod', namespace)) {
        if (!started.has(pod.metadata.name)) await this.#run(pod, isReady(pod));
        started.add(pod.metadata.name);
      }
      return started.size >= count;
    });
  }

  async #run({ metadata: { name, namespace } }, isReady) {
    const url = `/api/v1/namespaces/${namespace}/pods/${name}`;
    await this.#demand('POST', `${url}/binding`, { metadata: { name }, target: { kind: 'Node', name: 'node' } });
    const ip = `192.0.2.${++this.#podCount}`;
    const conditions = [{ type: 'Ready', status: isReady ? 'True' : 'False' }];
    await this.#demand('PATCH', `${url}/status`, { status: { phase: 'Running', podIP: ip, podIPs: [{ ip }], conditions } });
  }

  /** Waits until CoreDNS has seen all that is in the namespace, so that a name that is absent stays absent. */
  async settle(namespace) {
    const pods = await this.list('v1', 'Pod', namespace);
    const selectedBy = ({ selector }) =>
      pods.filter(({ metadata: { labels = {} } }) => Object.entries(selector).every(([key, value]) => labels[key] === value));
    const services = (await this.list('v1', 'Service', namespace)).filter(({ spec }) => spec.selector);
    await this.until(`the Services of ${namespace} have their endpoints`, async () => {
      const slices = await this.list('discovery.k8s.io/v1', 'EndpointSlice', namespace);
      const endpointsOf = (name) =>
        slices.flatMap(({ metadata, endpoints }) => (metadata.labels['kubernetes.io/service-name'] === name && endpoints) || []);
      return services.every(({ metadata, spec }) => endpointsOf(metadata.name).length === selectedBy(spec).length);
    });
    // Watches keep their order, so CoreDNS has seen the rest once it sees a Service and a slice that were made last.
    const name = `settled-${randomUUID()}`;
    await this.create({ apiVersion: 'v1', kind: 'Service', metadata: { name, namespace }, spec: { clusterIP: 'None' } });
    await this.create({
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      metadata: { name, namespace, labels: { 'kubernetes.io/service-name': name } },
      addressType: 'IPv4',
      endpoints: [{ addresses: ['192.0.2.254'], conditions: { ready: true } }],
      ports: [{ name: 'any', port: 80 }],
    });
    await this.until(`CoreDNS has seen ${namespace}`, () => this.ask(`${name}.${namespace}.svc.${this.domain}`));
  }

  async addressesOf(name) {
    const addresses = await this.#resolver.resolve4(name).catch(orNothing);
    // An alias that leads nowhere is an answer with no address.
    return addresses?.length ? addresses : undefined;
  }

  /** What CoreDNS has for exactly this name: addresses, or an alias. */
  async ask(name) {
    return (await this.addressesOf(name)) ?? this.#resolver.resolveCname(name).catch(orNothing);
  }

  /** The search list that the kubelet gives a pod of the namespace. */
  searchesOf(namespace) {
    return [`${namespace}.svc.${this.domain}`, `svc.${this.domain}`, this.domain];
  }

  /** What a pod of the namespace gets for the name, walking its search list as a C library does. */
  async lookUp(name, namespace) {
    const searched = name.endsWith('.') ? [] : this.searchesOf(namespace).map((suffix) => `${name}.${suffix}`);
    for (const candidate of name.split('.').length > NDOTS ? [name, ...searched] : [...searched, name]) {
      const answer = await this.ask(candidate);
      if (answer) return answer;
    }
    return undefined;
  }
}
