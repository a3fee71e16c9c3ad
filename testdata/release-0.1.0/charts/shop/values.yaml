clusterDomain: cluster.local
search: {enabled: false}
worker: {enabled: true}
