import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** A folder of src/ imports only from those before it. */
const LAYERS = ['base', 'helm', 'template', 'config', 'chart', 'plan', 'subjects', 'rules', 'lint', 'fix', 'report', 'cli'];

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
    rules: { 'no-restricted-imports': ['error', { patterns: LAYERS.slice(index + 1).map((later) => `../${later}/*`) }] },
  })),
  {
    files: ['test/**'],
    // uvu passes when either of these hides tests, or throws.
    rules: {
      'no-restricted-properties': ['error', { object: 'test', property: 'only' }, { object: 'test', property: 'before' }],
    },
  },
);
