import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** A folder of src/ imports only from those before it. So `cluster`, `facts` and `rules` know nothing of charts, templates or markers. */
const LAYERS = [
  'base',
  'config',
  'cluster',
  'facts',
  'rules',
  'lookup',
  'tools',
  'template',
  'chart',
  'values',
  'sourcemap',
  'domain',
  'render',
  'explore',
  'names',
  'findings',
  'inputs',
  'check',
  'repair',
  'installer',
  'releases',
  'lint',
  'listing',
  'report',
  'api',
  'lsp',
  'cli',
];

export default typescript.config(
  { ignores: ['dist', 'release', '.tools'] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: 'error', '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }] },
  },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  { files: ['src/**'], rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] } },
  ...LAYERS.slice(0, -1).map((layer, index) => ({
    files: [`src/${layer}/**`],
    rules: {
      'no-restricted-imports': ['error', { patterns: [{ regex: `^(\\.\\./)+(${LAYERS.slice(index + 1).join('|')})/` }] }],
    },
  })),
  {
    files: ['test/**'],
    // uvu passes when either of these hides tests, or throws.
    rules: {
      'no-restricted-properties': ['error', { object: 'test', property: 'only' }, { object: 'test', property: 'before' }],
    },
  },
);
