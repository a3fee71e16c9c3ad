import { getIn, setIn, startsWith, type Json, type Path } from '../base/json.js';
import { commentedValues } from '../chart/commented-values.js';
import type { ChartAnalysis } from '../domain/analysis.js';

/** The values that the chart's own ci files and comments show for a key. */
export function examplesAt({ program, sets }: ChartAnalysis, path: Path): Json[] {
  const ofCi = sets.flatMap(({ layers }) => layers.filter(({ file }) => program.loaded.ciFiles.includes(file)));
  const inComments = program.instances.flatMap(({ chart, prefix }) => {
    const file = chart.files.get('values.yaml');
    return file && startsWith(path, prefix) ? [commentedAt(commentedValues(file), path.slice(prefix.length))] : [];
  });
  return [...ofCi.map(({ values }) => getIn(values, path)), ...inComments].filter((value) => value !== undefined);
}

/** A comment may show the key itself, a section around it, or its fields one by one. */
function commentedAt(comments: ReturnType<typeof commentedValues>, path: Path): Json | undefined {
  for (const comment of comments.filter((around) => startsWith(path, around.path))) {
    const value = getIn(comment.value(), path.slice(comment.path.length));
    if (value !== undefined && value !== null) return value;
  }
  return comments
    .filter((field) => field.path.length === path.length + 1 && startsWith(field.path, path))
    .reduce<Json | undefined>((map, field) => {
      const value = field.value();
      return value === undefined || value === null ? map : setIn(map, field.path.slice(-1), value);
    }, undefined);
}
