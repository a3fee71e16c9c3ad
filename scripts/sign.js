// Writes the ARCHIVE.prov that Helm 4 verifies. "helm plugin package" signs only an archive of its own name and layout.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { parse, stringify } from 'yaml';
import { sha256 } from './lib/archives.js';
import { attempt, fromCaller, inRoot, readArguments, stop } from './lib/project.js';

const USAGE = 'node scripts/sign.js [--key NAME] [--passphrase-file FILE] ARCHIVE...';

const { values, positionals } = readArguments(USAGE, { key: { type: 'string' }, 'passphrase-file': { type: 'string' } });
if (!positionals.length) stop(`Name the archives to sign: ${USAGE}`);
const { key, 'passphrase-file': passphraseFile } = values;
const gpgFlags = [
  ...['--batch', '--yes', '--clearsign', '--digest-algo', 'SHA512'],
  ...(key ? ['--local-user', key] : []),
  ...(passphraseFile ? ['--pinentry-mode', 'loopback', '--passphrase-file', fromCaller(passphraseFile)] : []),
];
const { name, version } = parse(readFileSync(inRoot('plugin.yaml'), 'utf8'));

for (const archive of positionals.map(fromCaller)) {
  const files = { [path.basename(archive)]: `sha256:${sha256(archive)}` };
  const input = `${stringify({ name, version })}\n...\n${stringify({ files }, { lineWidth: 0 })}`;
  if (!attempt('gpg', [...gpgFlags, '--output', `${archive}.prov`], { input, stdio: ['pipe', 2, 2] }))
    stop(`Cannot sign ${archive}. Check that gpg is installed and has the secret key, and the passphrase.`);
  console.log(`${archive}.prov`);
}
