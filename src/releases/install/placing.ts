import { groupBy } from '../../base/collections.js';
import { formatPath, getIn, isMap, walk } from '../../base/json.js';
import { isInside } from '../../base/paths.js';
import type { Secrets } from '../../base/secrets.js';
import { rank } from '../../base/severity.js';
import { textOf, type Position, type TextFile } from '../../base/text-file.js';
import { positionAt, unique } from '../../base/text.js';
import { unitOfRender, type JudgeInCluster, type Unit } from '../../check/unit.js';
import type { RenderedChart } from '../../domain/rendered-chart.js';
import type { Finding } from '../../findings/finding.js';
import { Ignores } from '../../findings/ignores.js';
import { fixInPlace } from '../../findings/installer-advice.js';
import { applyConfig } from '../../findings/levels.js';
import type { LocatedViolation } from '../../findings/located.js';
import { withoutSuperseded } from '../../findings/merge.js';
import { secretsOfRelease } from '../../findings/secret-sources.js';
import { toFindings, type ShownViolation } from '../../findings/to-findings.js';
import { isInCertificate, isWrongDomain, ONLY_THE_CHART, violationsOf } from '../../installer/wrong-domains.js';
import { spanOf } from '../sites.js';
import type { Checkout } from '../tree.js';
import type { CheckedRelease, Installing } from './render.js';
import { namingUnknowns, restsOnUnknown, reworded } from './secrets.js';

const MAX_LISTED = 3;

const listed = (items: string[]): string =>
  items.slice(0, MAX_LISTED).join(', ') + (items.length > MAX_LISTED ? ` and ${items.length - MAX_LISTED} more` : '');

const placeOf = ({ file, offset }: Position): string => `${file.name}:${positionAt(textOf(file), offset).line}`;

/** Whether the owner of the repository can edit a file of the release's chart, or of its values. */
export function isInGit(checkout: Checkout, { release }: Installing, { disk }: TextFile): boolean {
  return release.chart.kind === 'local' && disk !== undefined && isInside(checkout.root, disk);
}

export function secretsOf({ release, values, domain, check }: CheckedRelease): Secrets {
  const names = (): string[] => check.renders.flatMap(({ resources }) => resources.manifests.map(({ name }) => name));
  return secretsOfRelease(release.secrets, () => [domain, release.name, release.namespace, ...names()], values.loaded);
}

function valuesAdvice({ toSet, release }: CheckedRelease): string {
  const settings: string[] = [];
  walk(toSet, (value, path) => {
    if (!isMap(value))
      settings.push(formatPath(path) + (typeof value === 'string' && /^\S{1,80}$/.test(value) ? `: ${value}` : ''));
    return isMap(value);
  });
  const unread = release.unknowns.filter((unknown) => /^Secret |secrets/.test(unknown));
  const unless = unread.length ? `, unless that is done in ${listed(unique(unread))}` : '';
  return `Set ${listed(settings)} in ${release.valuesKey} of ${release.namespace}/${release.name}${unless}.`;
}

const isBeyondValues = ({ beyondValues }: CheckedRelease, { position }: LocatedViolation): boolean =>
  beyondValues.some((left) => left.position.file === position.file && left.position.offset === position.offset);

/** Says whether values, a patch or only the chart can mend a wrong domain. */
function withRemedy(checked: CheckedRelease, violation: LocatedViolation, isEditable: boolean): LocatedViolation {
  if (!isWrongDomain(violation)) return violation;
  if (!isBeyondValues(checked, violation)) return { ...violation, fix: valuesAdvice(checked) };
  if (isEditable) return violation;
  return {
    ...violation,
    fix: isInCertificate(violation) ? ONLY_THE_CHART : 'No value mends it. --print-patch prints a patch that does.',
  };
}

/** A rule's violations in files that are not the user's make one finding at the release, which names their places. */
function atRelease({ release }: CheckedRelease, violations: LocatedViolation[]): LocatedViolation[] {
  return [...groupBy(violations, ({ rule }) => rule.id).values()].flatMap((group) => {
    const sorted = group.toSorted((a, b) => rank(b.severity) - rank(a.severity));
    const places = listed(unique(sorted.map(({ position }) => placeOf(position))));
    return sorted.map((violation) => ({
      ...violation,
      position: spanOf(release.site),
      isApproximate: false,
      message: `${release.namespace}/${release.name}: ${violation.message} It comes from ${places}.`,
    }));
  });
}

function unitOf(checkout: Checkout, checked: CheckedRelease, render: RenderedChart): Unit {
  const unit = unitOfRender(render);
  const isOthersChart = ![...checked.values.loaded.top.files.values()].some((file) => isInGit(checkout, checked, file));
  return { ...unit, installation: { ...unit.installation, isOthersChart } };
}

export interface ReleaseFindings {
  findings: Finding[];
  usedIgnores: number[];
  /** The files of the repository that they, or their ignores, lie in. */
  files: TextFile[];
  needsPatch: boolean;
}

/** The findings of a release, each at the line in git that the user can change, or else at the release. */
export function releaseFindings(
  checkout: Checkout,
  checked: CheckedRelease,
  judge: JudgeInCluster,
  label: string,
): ReleaseFindings {
  const { job, check, values, release, domain } = checked;
  const [render] = check.renders;
  const others =
    render &&
    judge({ ...job, rules: job.rules.filter(({ subject }) => subject !== 'domain') }, unitOf(checkout, checked, render));
  // Values that could not be read may change whatever the chart's own decide.
  const isCertain = (violation: LocatedViolation): boolean =>
    !restsOnUnknown(violation) &&
    (!release.gaps.length || violation.position.file === values.file || isBeyondValues(checked, violation));
  const violations = withoutSuperseded([...(domain ? violationsOf(check) : []), ...(others?.violations ?? [])]).filter(isCertain);

  const chartFiles = new Set(values.loaded.top.files.values());
  const inGit: ShownViolation[] = [];
  const foreign: ShownViolation[] = [];
  for (const violation of violations) {
    const { position } = violation;
    if (position.file === values.file) {
      const written = values.inGit(position);
      // The user's own text is edited in place, as a manifest's is.
      const fix = fixInPlace(violation);
      const moved = reworded(
        { ...violation, fix, position: written.position },
        release.secrets,
        written.isSecret && hasText(violation),
      );
      const isForeign =
        written.position.file.archive ||
        (chartFiles.has(written.position.file) && !isInGit(checkout, checked, written.position.file));
      (isForeign ? foreign : inGit).push({ ...moved, isSecret: moved.isSecret || written.isSecret });
    } else {
      const isEditable = isInGit(checkout, checked, position.file);
      (isEditable ? inGit : foreign).push(reworded(withRemedy(checked, violation, isEditable), release.secrets));
    }
  }

  const ignores = new Ignores(job.config);
  const placed = [...inGit, ...atRelease(checked, foreign)];
  const kept = applyConfig(ignores, placed);
  const restore = (text: string): string => check.analysis?.program.markers.restore(text) ?? text;
  const source = {
    label,
    clean: (text: string): string => namingUnknowns(restore(text)),
    scopeOf: (): string[] => [release.namespace, release.name],
    hasBaseline: job.settings.hasBaseline,
  };
  const isPatchable = ({ position }: LocatedViolation): boolean => !isInGit(checkout, checked, position.file);
  return {
    findings: toFindings(source, kept).map(({ finding }) => ({ ...finding, valuesSets: [] })),
    usedIgnores: [...ignores.usedEntries, ...check.report.usedIgnores, ...(others?.usedIgnores ?? [])],
    files: unique([release.site.file, ...placed.map(({ position }) => position.file)]),
    needsPatch: kept.some(isWrongDomain) && checked.beyondValues.some(isPatchable),
  };
}

const hasText = ({ field }: LocatedViolation): boolean => typeof (field && getIn(field.manifest.body, field.path)) === 'string';
