export { meetsRange } from '../base/versions.js';
