import { bundle } from './lib/bundle.js';

await bundle();
