import { groupBy } from '../base/collections.js';
import { formatPath } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { escapeRegExp } from '../base/text.js';
import { DEFAULTS } from '../config/settings.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { OtherRelease } from '../facts/hosts.js';
import type { HostName } from '../resources/host-names.js';

const lookups = (render: RenderedChart): HostName[] =>
  render.resources.hostNames().filter(({ isCertificateName }) => !isCertificateName);

function matchedService(render: RenderedChart, { name }: HostName): string | undefined {
  const parsed = render.resources.parse(name);
  return parsed && render.resources.services(parsed.service)[0]?.name;
}

/** A release name under which some host may gain or lose its Service. Undefined if no name needs a second render. */
export function otherReleaseName(render: RenderedChart): string | undefined {
  const { program } = render.analysis;
  const current = render.set.world.releaseName;
  const chart = program.root.name;
  const other = current === chart ? DEFAULTS.releaseName : chart;
  if (!/^[a-z0-9](?:[a-z0-9-]{0,51}[a-z0-9])?$/.test(other) || other === current) return undefined;
  const named = lookups(render).flatMap(({ name }) => render.resources.parse(name)?.service ?? []);
  const own = new Set(render.resources.serviceNames);
  if (current === chart) return named.some((name) => own.has(name)) ? other : undefined;
  // The usual fullname helper drops the chart's name when the release's holds it.
  const renamed = (name: string): string[] => [
    name.replace(`${current}-${chart}`, chart).replace(current, chart),
    name.replace(current, chart),
  ];
  const renamedOwn = new Set([...own].flatMap(renamed));
  if (named.some((name) => !own.has(name) && renamed(name).some((candidate) => renamedOwn.has(candidate)))) return other;
  // Outside that helper, a name that is joined by hand keeps both parts.
  const spelledOut = new RegExp(
    String.raw`(?:Release\.Name\s*-?\}\}-(?:${escapeRegExp(chart)}\b|\{\{-?\s*\$?\.Chart\.Name)|"[^"\n]*%s-${escapeRegExp(chart)}\b[^"\n]*"\s+\$?\.Release\.Name)(?<!contains[^]{0,250})`,
  );
  const isSpelledOut = [...program.root.chart.files].some(
    ([inside, file]) => /^(?:templates\/(?!NOTES)|values\.yaml)/.test(inside) && spelledOut.test(textOf(file)),
  );
  return isSpelledOut && named.some((name) => own.has(name) && name.startsWith(`${current}-${chart}`)) ? other : undefined;
}

/** Pairs each host of `release` with the one at the same place in `other`. */
export function compareReleases(render: RenderedChart, other: RenderedChart): OtherRelease {
  const names = [render, other].map(({ set }) => set.world.releaseName).sort((a, b) => b.length - a.length);
  const placeOf = ({ passage: { manifest, path } }: HostName): string =>
    `${manifest.source} ${manifest.kind} ${names.reduce((field, name) => field.replaceAll(name, ''), formatPath(path))}`;
  const theirs = groupBy(lookups(other), placeOf);
  const twins = new Map<HostName, HostName | undefined>();
  for (const [place, hosts] of groupBy(lookups(render), placeOf)) {
    const counterparts = theirs.get(place);
    if (counterparts?.length === hosts.length) hosts.forEach((host, index) => twins.set(host, counterparts[index]));
  }
  return (host) => {
    const twin = twins.get(host);
    return twin && { releaseName: other.set.world.releaseName, name: twin.text, service: matchedService(other, twin) };
  };
}
