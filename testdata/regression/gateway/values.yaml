upstreams: [reader, writer]
