# -- DNS domain of the Kubernetes cluster
clusterDomain: cluster.local
