import type { TextFile } from '../base/text-file.js';
import type { SetFlagName } from './set-flags.js';

export interface SetFlag {
  flag: SetFlagName;
  /** The argument; for `--set-file`, the file's content. */
  file: TextFile;
  /** For `--set-file`. */
  key?: string;
}

export interface NamedValues {
  name: string;
  files: TextFile[];
}

/** Everything besides the chart and the rules that decides what a check finds. */
export interface Settings {
  /** `-f`. */
  valuesFiles: TextFile[];
  setFlags: SetFlag[];
  valuesSets: NamedValues[];
  releaseName: string;
  namespace: string;
  /** The user named it, and it is not our default. */
  isReleaseNameGiven: boolean;
  isNamespaceGiven: boolean;
  kubeVersion?: string;
  apiVersions: string[];
  skipSchemaValidation: boolean;
  /** The command line holds a login, which reports leave out. */
  hasCredentials: boolean;
  explore: boolean;
  /** A literal in NOTES.txt is only a note, and worth a render only to prove its fix. */
  exploreNotes: boolean;
  /** No render is skipped on proof, and only `maxRenders` bounds them. */
  exhaustive: boolean;
  /** A reference that one naming breaks is tried under the others too, so that two commits can be compared by their count. */
  triesEveryNaming: boolean;
  maxRenders?: number;
  /** The input is all that its cluster has. */
  wholeCluster: boolean;
  /** The Services that the merge base had, under `--new-since`. */
  formerServices?: { name: string; namespace: string; destination?: string }[];
  /** What `ct lint` gives Helm with each ci file. */
  ciValues?: Pick<Settings, 'valuesFiles' | 'setFlags'>;
  /** The value that a repair adds for the domain. */
  domainKey?: string;
  unsafeFixes: boolean;
  /** The reader is an installer, who asks about one installation, and not the chart's author. */
  isInstallation: boolean;
  /** Without one, no domain is a fault of an installation. */
  clusterDomain?: string;
  /** The baseline may be from a release that pointed at other lines. */
  hasBaseline: boolean;
  skipMissingDependencies: boolean;
}

export const DEFAULTS = { releaseName: 'myrelease', namespace: 'myns', exploredRenders: 40, timeoutSeconds: 60 } as const;
