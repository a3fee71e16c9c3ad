search: {enabled: true}
