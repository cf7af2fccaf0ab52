// What Global Arrays and CUDA did.

function arraysSection(run) {
  const topOwner = (array) => array.owners.reduce((top, one) => (top?.bytes >= one.bytes ? top : one), undefined);
  return run.arrays?.length > 0 && section("arrays", "Global arrays", "Summed over ranks; latency is the mean.", table([
    textColumn("Array", (array) => array.name), column("Operations", (array) => array.operations, count),
    column("Bytes", (array) => array.bytes, bytes), column("Remote", (array) => array.remote_bytes, bytes),
    column("Latency", (array) => array.latency, seconds), column("Waiting", (array) => array.wait_time, seconds),
    column("Top owner", (array) => topOwner(array)?.rank), column("Its bytes", (array) => topOwner(array)?.bytes, bytes),
  ], run.arrays));
}

function gpuSections({ gpu }) {
  return [
    gpu?.by_rank.length > 0 && section("gpu", "GPU work by rank", "Busy time counts work that overlaps once.", table([
      column("Rank", (one) => one.rank), column("Busy", (one) => one.busy_time, seconds),
      column("Kernels", (one) => one.kernels, count), column("To GPU", (one) => one.bytes_to_device, bytes),
      column("From GPU", (one) => one.bytes_to_host, bytes), column("Other copies", (one) => one.bytes_other, bytes),
    ], gpu.by_rank)),
    gpu?.by_kernel.length > 0 && section("kernels", "Kernels", "Summed over ranks.", table([
      textColumn("Kernel", (one) => one.name), column("Launches", (one) => one.launches, count),
      column("GPU time", (one) => one.time, seconds),
    ], [...gpu.by_kernel].sort((a, b) => b.time - a.time))),
  ];
}
