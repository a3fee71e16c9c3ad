clusterDomain: cluster.local
agent: {hostNetwork: false}
