import { writeFileSync } from 'node:fs';
import { bundle } from './lib/bundle.js';
import { inRoot } from './lib/project.js';

await bundle();
(await import('tsx/esm/api')).register();
const { generatedFiles } = await import('./lib/generated-files.js');
for (const [name, text] of Object.entries(generatedFiles())) writeFileSync(inRoot(name), text);
