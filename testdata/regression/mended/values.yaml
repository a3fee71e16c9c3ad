global:
  # Wins over clusterDomain, whose default is cluster.local.
  clusterDomain: ""
clusterDomain: cluster.local
hostNetwork: false
