# -- DNS domain of the Kubernetes cluster
clusterDomain: cluster.local

backup:
  # -- Copy the database every night
  enabled: false
