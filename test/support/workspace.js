import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { devNull, tmpdir } from 'node:os';
import path from 'node:path';
import { inRoot } from '../../scripts/lib/project.js';

export const LINTER = inRoot('bin', 'helm-lint-dns.cjs');
export const HELM = process.env.HELM_BIN ?? 'helm';

const home = realpathSync(mkdtempSync(path.join(tmpdir(), 'lint-dns test ')));
process.on('exit', () => rmSync(home, { recursive: true, force: true }));

const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(?:HELM_(?!BIN)|GITHUB_|CT_|GIT_|FORCE_COLOR|COLUMNS|npm_config_(?:local_)?prefix)/.test(name),
);

/** A folder of files, with a Helm home of its own. Its path has spaces, as users' paths do. */
export class Workspace {
  constructor(files = {}) {
    const base = mkdtempSync(path.join(home, 'case '));
    this.root = path.join(base, 'work');
    this.temp = path.join(base, 'temp');
    for (const folder of [this.root, this.temp]) mkdirSync(folder);
    const helmHome = Object.fromEntries(
      ['CACHE', 'CONFIG', 'DATA'].map((kind) => [`HELM_${kind}_HOME`, path.join(base, kind.toLowerCase())]),
    );
    this.env = { ...Object.fromEntries(inherited), ...helmHome, KUBECONFIG: devNull, TMPDIR: this.temp };
    this.write(files);
  }

  path(name) {
    return path.join(this.root, name);
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(path.dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content);
    }
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  snapshot() {
    const entries = readdirSync(this.root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    return Object.fromEntries(
      entries
        .map(({ parentPath, name }) => path.join(parentPath, name))
        .map((file) => [path.relative(this.root, file), readFileSync(file, 'latin1')]),
    );
  }

  start(command, args, { env, input, cwd = '.' } = {}) {
    const child = spawn(command, args, { cwd: this.path(cwd), env: { ...this.env, ...env } });
    const output = { stdout: '', stderr: '' };
    for (const name of Object.keys(output)) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    child.stdin.on('error', () => {}).end(input);
    const done = new Promise((resolve, reject) =>
      child.on('error', reject).on('close', (status) => resolve({ ...output, status, said: output.stdout + output.stderr })),
    );
    return { child, done };
  }

  run(command, args, options) {
    return this.start(command, args, options).done;
  }

  helm(...args) {
    return this.run(HELM, args);
  }

  lint(args = ['chart'], options = {}) {
    return this.run(process.execPath, [LINTER, ...args], options);
  }

  /** The JSON report, with `lines`: each finding as "level rule file:line". */
  async report(args = ['chart'], options = {}) {
    const result = await this.lint([...args, '--format', 'json'], options);
    if (!result.stdout) throw new Error(`No report: ${result.stderr}`);
    const report = JSON.parse(result.stdout);
    return {
      ...result,
      ...report,
      lines: report.findings.map(({ severity, rule, file, line }) => `${severity} ${rule} ${file}:${line}`),
    };
  }

  git(...args) {
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
    return execFileSync('git', [...identity, ...args], { cwd: this.root, env: this.env, encoding: 'utf8', stdio: 'pipe' });
  }

  commitAll() {
    this.git('init', '--quiet', '--initial-branch=main');
    this.git('add', '--all');
    this.git('commit', '--quiet', '--message=Add the files');
  }
}

/** Serves a folder on loopback while `work` runs: over HTTPS with `tls`, and only to "USER:PASSWORD" with `login`. */
export async function serving(folder, work, { tls, login } = {}) {
  const requests = [];
  const answer = (request, response) => {
    requests.push(request.url);
    if (login && request.headers.authorization !== `Basic ${btoa(login)}`) return void response.writeHead(401).end();
    try {
      const body = readFileSync(path.join(folder, path.basename(request.url.replace(/\?.*/, ''))));
      response.writeHead(200, { 'content-type': request.url.endsWith('gz') ? 'application/gzip' : 'text/plain' }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  };
  const server = tls ? createTlsServer(tls, answer) : createServer(answer);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  try {
    return await work(`${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`, requests);
  } finally {
    server.closeAllConnections();
    server.close();
  }
}
