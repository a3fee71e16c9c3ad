#!/usr/bin/env node
// Written in old syntax, so that an old Node gets as far as the message.
var fs = require('fs');
var path = require('path');

var root = path.join(__dirname, '..');
var bundle = path.join(root, 'dist', 'main.cjs');

/** @param {string} message */
function stop(message) {
  process.stderr.write('error: ' + message + '\n');
  process.exit(2);
}

if (parseInt(process.versions.node, 10) < 20)
  stop('helm lint-dns needs Node.js 20 or later, and this is ' + process.version + '. Install a newer one.');
if (!fs.existsSync(bundle)) stop('The plugin is not built. Run "npm run build" in ' + root + '.');
require(bundle);
