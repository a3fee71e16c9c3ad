// Made by "npm run docs" from schemas/subjects. Edit those.
import type { Json, JsonMap } from '../base/json.js';

/** The chart, once, after all its renders. Not with --cluster-domain. */
export type ChartFacts = {
  /** Its name. */
  name?: string;
  /** Its own domain values. */
  domainValues?: {
    /** Its path. */
    key?: string;
    /** values.yaml has it. */
    isDeclared?: boolean;
    /** A template reads it. */
    isRead?: boolean;
    /** A template supplies a default for it. */
    hasFallback?: boolean;
    /** By default it leaves a name ending at .svc. */
    isCutShort?: boolean;
  }[];
  /** The subcharts' domain values whose default reached the output. */
  subchartKeys?: string[];
  /** One of those belongs to a chart that is published elsewhere. */
  hasVendoredKeys?: boolean;
  /** The key that a new domain value should have. */
  newKey?: string;
  /** A finding is about a literal domain in its values.yaml. */
  hasLiteralInValues?: boolean;
  /** The worst finding about a literal domain in its own files. */
  literalLevel?: 'note' | 'warning' | 'error';
};

/** Each Service, StatefulSet and list of host aliases, with the names that it declares as they are written. */
export type DeclaredNamesFacts = {
  /** The resource, as Kind/name. */
  resource?: string;
  /** The minor number of --kube-version, if given. */
  kubeMinor?: number;
  /** A Service's name. */
  service?: Json;
  /** Its externalName, if it is of that type. */
  externalName?: Json;
  /** A StatefulSet's name. */
  statefulSet?: Json;
  /** Its serviceName. */
  serviceName?: Json;
  /** A pod's hostAliases. */
  hostAliases?: Json;
  /** Their addresses, each as address, isIp and isAmbiguous. */
  aliasAddresses?: Json[];
};

/** Each cluster.local in the output or, if no render reached it, in the source. With --cluster-domain, each other domain too. */
export type DomainFacts = {
  /** The resource, as Kind/name. */
  resource?: string;
  /** The name that ends in the domain. */
  host?: string;
  /** The domain. */
  domain?: string;
  /** What it is there for; own-zone is a zone that the pod serves to itself. */
  use?:
    | 'lookup'
    | 'comment'
    | 'description'
    | 'identity'
    | 'proxy-exception'
    | 'object-name'
    | 'other-name'
    | 'spare'
    | 'own-zone'
    | 'issuer'
    | 'run-time-fallback';
  /** Where it is written; domain-value is such a value's default or fallback. */
  origin?: 'template' | 'values' | 'user' | 'domain-value' | 'manifest';
  /** The values that hold or replace it. */
  keys?: string[];
  /** A render showed it. */
  isRendered?: boolean;
  /** It shows in NOTES.txt. */
  isInNotes?: boolean;
  /** It is in a packaged dependency. */
  isPackaged?: boolean;
  /** In a default value, whose Service it names, where that can be told. */
  serviceOwner?: 'chart' | 'kubernetes' | 'other';
  /** The default value that holds it is an address and no more. */
  isWholeValue?: boolean;
  /** The domain value that its chart could use. */
  domainValue?: string;
  /** What that value has before the domain. */
  domainValuePrefix?: string;
  /** That of --cluster-domain. */
  clusterDomain?: string;
  /** It is that domain. */
  isClusterDomain?: boolean;
  /** It is in a certificate that only the API server verifies, beside the name that this calls. */
  isSpareForApiServer?: boolean;
  /** It is in a certificate that is already issued. */
  isSigned?: boolean;
  /** In a chart, what to type at its place so that a value sets it; with --cluster-domain, what an installer can set. */
  advice?: string;
};

/** Each entry of a pod's hostAliases. */
export type HostAliasFacts = {
  /** The resource, as Kind/name. */
  resource?: string;
  /** Its address. */
  ip?: string;
  /** Its names, in order. */
  hostnames?: string[];
  /** Those that are a Service's. */
  serviceNames?: string[];
};

/** Each host name that the output refers to, and each Service that a backend, a webhook or a StatefulSet names. */
export type HostFacts = {
  /** The resource, as Kind/name. */
  resource?: string;
  /** As written. */
  name?: string;
  /** In lower case, with x for each run-time variable and <nil> for a missing value. */
  shape?: string;
  /** Who uses it. A name with a special use also appears as program. */
  use?:
    | 'program'
    | 'certificate'
    | 'dns-server'
    | 'nginx'
    | 'haproxy'
    | 'istio'
    | 'image-registry'
    | 'nfs-server'
    | 'probe'
    | 'webhook-url'
    | 'external-name'
    | 'without-search'
    | 'reference'
    | 'backend'
    | 'service-name'
    | 'notes';
  /** Only cluster DNS can resolve it. */
  isServiceName?: boolean;
  /** It has the label svc. */
  hasSvc?: boolean;
  /** A domain follows svc. */
  isFullName?: boolean;
  /** It is a URL's host. */
  isInUrl?: boolean;
  /** The namespace in it. */
  namespace?: string;
  /** The rendered Service of that name. */
  service?: {
    /** Its name. */
    name?: string;
    /** Its namespaces. */
    renderedIn?: string[];
    /** One of them is the name's. */
    isInNamespace?: boolean;
  };
  /** Whose text it is. */
  origin?: 'template' | 'values-template' | 'values' | 'user' | 'exploring' | 'manifest';
  /** A value of its own starts or replaces it. */
  isConfigurable?: boolean;
  /** It holds the release's name. */
  hasReleaseName?: boolean;
  /** The Service comes from the same chart or subchart. */
  isSameChart?: boolean;
  /** The same host under a second release name, where one was rendered. */
  otherRelease?: {
    /** That release name. */
    releaseName?: string;
    /** The host there. */
    name?: string;
    /** The Service that it matches there. */
    service?: string;
  };
  /** The Service that it names, if it has the form of a name in the cluster. */
  serviceName?: string;
  /** A rendered Service or a host alias answers it. */
  isAnswered?: boolean;
  /** What it is there for. A setting may lie idle, and a link is only shown or compared. */
  purpose?: 'backend' | 'webhook' | 'service-name' | 'upstream' | 'test' | 'wait' | 'argument' | 'setting' | 'link';
  /** The run holds what is installed in its namespace. */
  isNamespaceKnown?: boolean;
  /** The Service that an unanswered name nearly matches; for a serviceName, one that selects the pods. */
  nearMiss?: string;
  /** The custom resource whose operator may make its Service. */
  operatorResource?: string;
  /** A value holds the Service's name whole. */
  isOverridable?: boolean;
  /** Present if the chart has its Service and does not render it. */
  switchedOff?: {
    /** The values that decide that, as key=value. */
    by?: string;
  };
  /** Present if it has its Service under one naming and none under another. */
  otherNaming?: {
    /** What that Service is called here. */
    service?: string;
    /** The naming of this render, where that takes the Service away. */
    lostWith?: string;
    /** The other naming, where that gives it. */
    answeredWith?: string;
    /** The subchart that has the Service, where its parent writes the name. */
    subchart?: string;
    /** Other namings that take it away too. */
    alsoWith?: string;
  };
  /** It stands in NOTES.txt. */
  isInNotes?: boolean;
  /** It is judged against a whole cluster's releases. */
  isAcrossReleases?: boolean;
  /** Chart.yaml marks the chart under check as deprecated. */
  isDeprecated?: boolean;
  /** The innermost helper of the resource's own chart that writes all of it. */
  helper?: string;
  /** The port that goes with it. */
  port?: {
    /** Its number, or its name. */
    dialled?: string;
    /** TCP or UDP, where the scheme or the kind tells. */
    protocol?: string;
    /** It follows from the scheme, or is a webhook's 443. */
    isImplied?: boolean;
    /** The ports that it could dial, if it dials none of them. */
    offered?: string[];
  };
  /** Present if it is ours and fails, unless the table gives it no level. */
  broken?: {
    /** By the table in names.md. */
    level?: 'error' | 'warning' | 'note';
    /** Why it fails. */
    fault?: 'name' | 'too-long' | 'namespace' | 'switched-off' | 'near-miss' | 'no-service' | 'hook-order' | 'port';
    /** The Service that it means, as this installation calls it. */
    meant?: string;
    /** The file of that Service. */
    meantIn?: string;
    /** The value or the release name that breaks it. */
    with?: string;
    /** The namespace in which it is looked up. */
    soughtIn?: string;
    /** The namespace of the Service that it means. */
    foundIn?: string;
    /** The chart was rendered for one namespace, and is installed in another. */
    isMovedWhole?: boolean;
  };
};

/** Each name whose length DNS or X.509 limits. */
export type NameFacts = {
  /** The resource, as Kind/name. */
  resource?: string;
  /** What it names. */
  use?: 'service' | 'statefulset' | 'host-label' | 'common-name';
  /** The name. */
  name?: string;
  /** Its length. */
  length?: number;
};

/** Each typed node address, and each container that picks kubelets' addresses. */
export type NodeAddressFacts = {
  /** The resource, as Kind/name. */
  resource?: string;
  /** InternalIP or ExternalIP. */
  type?: string;
  /** The address. */
  address?: string;
  /** It is in a private range. */
  isPrivate?: boolean;
  /** The address types that the container tries, in order. */
  preferredTypes?: string[];
  /** No flag sets them. */
  isProgramDefault?: boolean;
};

/** Each workload with a headless Service that selects it, where that is its serviceName or its pods look it up. */
export type PeersFacts = {
  /** The workload, as Kind/name. */
  resource?: string;
  /** Its replicas. */
  replicas?: number;
  /** The Service's name. */
  serviceName?: string;
  /** The Service's publishNotReadyAddresses is true. */
  publishesUnready?: boolean;
  /** That field is written, and false. */
  declinesUnready?: boolean;
  /** An annotation or misplaced field that asks for the same, to no effect. */
  idleRequest?: string;
  /** A readiness or startup probe decides when its pods are ready. */
  hasReadinessProbe?: boolean;
  /** Its first pod passes a network probe before the others are made, and so without them. */
  isReadyAlone?: boolean;
  /** It comes from a packaged or downloaded dependency. */
  isOfDependency?: boolean;
  /** The name below its Service that its pods are surest to need. */
  peerName?: {
    /** As written. */
    name?: string;
    /** What they use it for. */
    purpose?: 'awaited' | 'member-list' | 'identity' | 'discovery' | 'own-address' | 'one-member';
  };
  /** A setting of its pods for joining, seeds or discovery holds the Service's name, or one below it. */
  isToldToJoin?: boolean;
  /** A Job that joins its pods into a cluster by their names. */
  formingJob?: {
    /** The Job, as Kind/name. */
    resource?: string;
    /** One of the names. */
    name?: string;
  };
  /** A Service with a cluster IP that publishes its pods unready. */
  ordinaryPublisher?: string;
};

/** Each pod spec, in whatever kind of resource. */
export type PodFacts = {
  /** The resource, as Kind/name. */
  resource?: string;
  /** The resource's kind. */
  kind?: string;
  /** The resource's name. */
  name?: string;
  /** The pod's labels. */
  labels?: JsonMap;
  /** The pod spec, without null and empty fields. */
  spec?: JsonMap;
  /** Who answers its lookups. */
  resolver?: 'cluster' | 'node' | 'custom' | 'invalid';
  /** What a new cluster needs it for. */
  role?: 'workload' | 'cloud-controller' | 'cluster-dns' | 'cni';
  /** The Service names that its env, args and config use as hosts, and no alias covers. */
  serviceNames?: string[];
  /** The other host names there. */
  outsideHosts?: string[];
  /** The value that can change its dnsPolicy. */
  policyValue?: string | null;
  /** values.yaml or a template names that value. */
  isPolicyValueOffered?: boolean;
  /** Exploring switched its hostNetwork on. */
  hostNetworkExplored?: boolean;
  /** Those of dnsConfig, each as address, isIp and isAmbiguous (it has leading zeros, or is IPv4 within IPv6). */
  nameservers?: Json[];
  /** Its policy is None, and each nameserver has a public address. */
  hasOnlyPublicNameservers?: boolean;
  /** The flag under which its DNS settings break the YAML. Such a subject has no other fact. */
  unparsable?: string;
  /** The length of dnsConfig.searches, spaces included. */
  searchCharacters?: number;
  /** The longest full name of its pods, if it has a subdomain. */
  fqdn?: string;
  /** The minor number of --kube-version, if given. */
  kubeMinor?: number;
  /** A command of its that sets the host name. */
  hostnameCommand?: string;
  /** Present if a NetworkPolicy, or one of Cilium's or Calico's, limits its egress. */
  egress?: {
    /** Those policies. */
    policies?: string[];
    /** Their egress rules that allow something. */
    ruleCount?: number;
    /** One allows UDP 53 or 5353 to where DNS can be. */
    allowsUdpDns?: boolean;
    /** One allows TCP 53 or 5353 to where DNS can be. */
    allowsTcpDns?: boolean;
    /** Those that allow UDP do so only to addresses, not to pods. */
    allowsDnsByAddressOnly?: boolean;
    /** One names a port that may be DNS. */
    hasNamedDnsPort?: boolean;
    /** A policy in a language that is not read, such as Antrea's, mentions port 53, or some policies could not be listed. */
    hasPluginPolicyForDns?: boolean;
    /** One allows UDP 53 or 5353 to the pod's namespace alone. */
    allowsDnsInOwnNamespace?: boolean;
  };
  /** The spec's dnsPolicy, dnsConfig and host name fields, empty values included. */
  written?: JsonMap;
  /** It is on the host network, and is named like a part of the cluster's network or comes with a CNI agent. */
  mayPrecedePodNetwork?: boolean;
  /** Present if it has no DNS record, and advertises its name as its address. */
  advertisedName?: {
    /** The setting that gets the name. */
    setting?: string;
    /** It has one replica. */
    isAlone?: boolean;
  };
  /** The partial names that a loop looks up with BusyBox's nslookup, going by its exit code. */
  busyBoxLookups?: string[];
};

/** Each whole manifest, as rendered. */
export type ResourceFacts = JsonMap;

/** Each Service, with the pods behind it. */
export type ServiceFacts = {
  /** The resource, as Kind/name. */
  resource?: string;
  /** Its name. */
  name?: string;
  /** Its type. */
  type?: string;
  /** Its clusterIP is None. */
  isHeadless?: boolean;
  /** As key=value, joined by commas. Absent for none, an empty one, and an ExternalName. */
  selector?: string;
  /** Those whose pods it selects. */
  workloads?: string[];
  /** The names of their containers' ports. */
  portNames?: string[];
  /** Its ports. */
  ports?: {
    /** Its name. */
    name?: string;
    /** Its number. */
    port?: number;
    /** TCP, UDP or SCTP. */
    protocol?: string;
    /** A number, or a container port's name. An empty one is the port. */
    targetPort?: number | string;
    /** A container or sidecar of a selected pod declares it. */
    isDeclared?: boolean;
    /** Its targetPort is a name that none declares, and the Service is not headless. */
    isUnmatched?: boolean;
    /** The Service has no other port, or none that leads anywhere. */
    isOnly?: boolean;
    /** A resource that dials it. */
    dialledBy?: string;
    /** The change of values under which it loses its container port, while the containers' ports stay as they are. */
    lostBy?: string;
    /** A workload that declares it and is not selected, while the selected ones declare none of the ports. */
    leftOut?: string;
    /** A selected workload that gets its requests and does not serve it, while another does. */
    stranger?: {
      /** The workload, as Kind/name. */
      resource?: string;
      /** It is a hook that runs only in tests, before the install or at deletion. */
      isOccasional?: boolean;
    };
    /** Only the cluster can reach it, and its release has a chart that the repository cannot change. */
    mayBeIdle?: boolean;
  }[];
  /** Where it selects no pod, the workload that comes nearest. */
  missed?: {
    /** The workload, as Kind/name. */
    resource?: string;
    /** Its namespace, if that is not the Service's. */
    namespace?: string;
    /** The selector's labels that its pods lack. */
    lacks?: string[];
    /** What they have under the same keys. */
    has?: string[];
    /** Another installation selects it, or it has the Service's name, or its port while no Service selects it. */
    isMeant?: boolean;
  };
  /** Where it selects no pod, what may bring some: its EndpointSlices list them, pods could not be listed, a program may label or create them, or its selector is like no pod here. */
  otherSource?: 'endpoints' | 'unlisted' | 'run-time-label' | 'operator' | 'elsewhere';
  /** Where it selects no pod in an explored chart: another installation selects a workload that is here too, or one that is not, or none does. */
  otherInstallations?: 'selected' | 'switched-off' | 'never';
  /** Present in a packaged or downloaded dependency, and in a deprecated chart. */
  levelLimit?: 'note';
  /** Its EndpointSlices list nothing, or the input is a whole cluster in which it is dialled and selects no pod. */
  isKnownEmpty?: boolean;
};

/** Each StatefulSet. */
export type StatefulsetFacts = {
  /** The resource, as Kind/name. */
  resource?: string;
  /** Its replicas. */
  replicas?: number;
  /** Its serviceName. */
  serviceName?: string;
  /** The names of its single pods that the release uses. */
  perPodNames?: string[];
  /** One of those names that lies below another Service than its serviceName. */
  strayName?: string;
  /** One of those names whose ordinal none of its pods has. */
  surplusName?: string;
  /** A headless Service for its pods alone, other than its serviceName. */
  passedOver?: string;
  /** The Service of serviceName. */
  service?: {
    /** The release has it. */
    isRendered?: boolean;
    /** The Services of a running cluster could not be listed there. */
    isUnlisted?: boolean;
    /** Its clusterIP is None. */
    isHeadless?: boolean;
    /** Its selector matches the pods. */
    selectsPods?: boolean;
    /** Its publishNotReadyAddresses is true. */
    publishesUnready?: boolean;
    /** That field is written, and false. */
    declinesUnready?: boolean;
    /** An annotation or misplaced field that asks for the same, to no effect. */
    idleRequest?: string;
  };
  /** A readiness or startup probe decides when its pods are ready. */
  hasReadinessProbe?: boolean;
  /** Its first pod passes a network probe before the others are made, and so without them. */
  isReadyAlone?: boolean;
  /** It comes from a packaged or downloaded dependency. */
  isOfDependency?: boolean;
  /** The name below its Service that its pods are surest to need. */
  peerName?: {
    /** As written. */
    name?: string;
    /** What they use it for. */
    purpose?: 'awaited' | 'member-list' | 'identity' | 'discovery' | 'own-address' | 'one-member';
  };
  /** A Job that joins its pods into a cluster by their names. */
  formingJob?: {
    /** The Job, as Kind/name. */
    resource?: string;
    /** One of the names. */
    name?: string;
  };
  /** A Service with a cluster IP that publishes its pods unready. */
  ordinaryPublisher?: string;
};

/** Something that a rule needs to see, and that exploring could not get Helm to render. */
export type TargetFacts = {
  /** What it is, such as pod spec or hostNetwork. */
  what?: string;
  /** What stood in the way. */
  reason?: 'condition' | 'lookup' | 'release' | 'failure' | 'bound' | 'size';
};

/** Each name by which a Service is dialled, where the release holds or asks for the certificate that answers. */
export type TlsNameFacts = {
  /** The name. */
  host?: string;
  /** The resource that has the name, as Kind/name. */
  resource?: string;
  /** Who dials it: a tls-client has a TLS scheme or asks for the check, a trusting-client only mounts a certificate of the same authority, unknown is for the name above a wildcard, and none for a Service that no client in the input speaks for. */
  caller?: 'api-server' | 'tls-client' | 'trusting-client' | 'unknown' | 'none';
  /** The Secret or Certificate, or the workload whose flags list the names. */
  certificate?: string;
  /** The certificate's DNS names. */
  names?: string[];
  /** One of them matches. */
  isListed?: boolean;
  /** For a client: one of them is the name of a rendered Service. */
  listsService?: boolean;
  /** Nothing turns the caller's check of the name off. */
  isVerified?: boolean;
  /** For a client: the certificate comes ready-made from a values file. */
  isSupplied?: boolean;
  /** For a client: it has no DNS name but its common name, which is not the host, as where a program expects a fixed one. */
  isIdentity?: boolean;
};

/** Each Service that a webhook, an APIService or a CRD's conversion has the API server call. */
export type WebhookFacts = {
  /** The resource, as Kind/name. */
  resource?: string;
  /** The name that the API server verifies. */
  host?: string;
  /** It checks the certificate. */
  isVerified?: boolean;
  /** The serving certificate, if the release holds it. */
  certificate?: {
    /** Its Secret or Certificate. */
    heldBy?: string;
    /** Its DNS names. */
    names?: string[];
    /** One of them matches. */
    coversHost?: boolean;
  };
};

export interface FactsByKind {
  chart: ChartFacts;
  'declared-names': DeclaredNamesFacts;
  domain: DomainFacts;
  'host-alias': HostAliasFacts;
  host: HostFacts;
  name: NameFacts;
  'node-address': NodeAddressFacts;
  peers: PeersFacts;
  pod: PodFacts;
  resource: ResourceFacts;
  service: ServiceFacts;
  statefulset: StatefulsetFacts;
  target: TargetFacts;
  'tls-name': TlsNameFacts;
  webhook: WebhookFacts;
}
