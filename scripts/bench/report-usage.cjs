// Preloaded by the benchmark, as only a process itself can tell its own peak from that of its children.
process.on('exit', () =>
  require('node:fs').writeFileSync(String(process.env.BENCH_USAGE_FILE), JSON.stringify(process.resourceUsage())),
);
