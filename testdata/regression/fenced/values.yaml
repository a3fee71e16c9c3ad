networkPolicy: {enabled: false, allowAllEgress: true}
