import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';

/** Serves a chart archive as version 0.1.0 from an OCI registry on loopback, while `work` runs with its address. */
export async function servingRegistry(archive, work) {
  const blobs = new Map();
  const blob = (mediaType, data) => {
    const digest = `sha256:${createHash('sha256').update(data).digest('hex')}`;
    blobs.set(digest, { mediaType, data, digest });
    return { mediaType, digest, size: data.length };
  };
  const config = blob(
    'application/vnd.cncf.helm.config.v1+json',
    Buffer.from('{"name":"app","version":"0.1.0","apiVersion":"v2"}'),
  );
  const layers = [blob('application/vnd.cncf.helm.chart.content.v1.tar+gzip', readFileSync(archive))];
  const manifest = blob(
    'application/vnd.oci.image.manifest.v1+json',
    Buffer.from(JSON.stringify({ schemaVersion: 2, config, layers })),
  );
  const server = createServer((request, response) => {
    const name = request.url.split('/').at(-1);
    const found = blobs.get(name === '0.1.0' ? manifest.digest : name);
    const headers = found && {
      'content-type': found.mediaType,
      'content-length': found.data.length,
      'docker-content-digest': found.digest,
    };
    response.writeHead(found ? 200 : 404, headers).end(found?.data);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  try {
    await work(`oci://127.0.0.1:${server.address().port}/charts`);
  } finally {
    server.close();
  }
}
