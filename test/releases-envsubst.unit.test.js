import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { envsubst } from '../src/releases/flux/envsubst.ts';

const VARIABLES = { HOST: 'db.data.svc', EMPTY: '', WORD: 'Word' };

const EXAMPLES = {
  '${HOST}:80': 'db.data.svc:80',
  'a${UNSET}b': 'ab',
  '${UNSET:=x} ${EMPTY:-y} ${UNSET=z} ${WORD:=z}': 'x y z Word',
  '${UNSET:=${WORD}}': 'Word',
  '$${HOST} $HOST': '${HOST} $HOST',
  '${HOST:3} ${HOST:3:4} ${#HOST}': 'data.svc data 11',
  '${HOST/./-} ${HOST//./-} ${HOST/%svc/x} ${HOST/#db/x}': 'db-data.svc db-data-svc db.data.x x.data.svc',
  '${HOST#*.} ${HOST##*.} ${HOST%.*} ${HOST%%.*}': 'data.svc svc db.data db',
  '${HOST^} ${WORD^^} ${WORD,,}': 'Db.data.svc WORD word',
  '${1} ${ ${WORD}': '${1} ${ Word',
};

test("Flux's forms of a variable", () => {
  for (const [text, expected] of Object.entries(EXAMPLES))
    assert.is(
      envsubst(text, (name) => VARIABLES[name] ?? ''),
      expected,
    );
});

test.run();
