// Two timelines: the warps of one SM, and the whole program.

// Greens work, purples wait for arithmetic, warm colours for memory, and blues for each other.
const STALL_COLORS = {
  issuing: "#23924b", not_selected: "#a4d9a8", pipe: "#8e5bc4", dependency: "#cdb4ea",
  global_memory: "#d9482f", shared_memory: "#f2c230", memory_queue: "#f29a4e", barrier: "#2f6fd0",
  async_copy: "#8fc7ee", tensor: "#17a2a0", fetch: "#a8afb9", sleep: "#5d6877",
};
const stallColor = (reason) => STALL_COLORS[reason] ?? "#888";

function stallsCard(kernel) {
  const stalls = Object.entries(kernel.stall_pct).filter(([, pct]) => pct >= 0.5);
  return card("stalls", "What warps do",
    html("table", { class: "bars" },
      stalls.sort((a, b) => b[1] - a[1]).map(([reason, pct]) =>
        html("tr", {}, html("td", {}, labels.stalls[reason]), meter(pct, stallColor(reason)),
          html("td", { class: "number" }, percent(pct))))),
    note("The share of all the cycles for which warps are resident."));
}

const axis = (end, left, width, top, bottom, words) =>
  ticks(end).map((mark) => {
    const x = left + (width * mark) / end;
    return [
      svg("path", { class: "rule", d: `M${x} ${top}V${bottom + 4}` }),
      label(x, bottom + 18, mark ? words(mark) : "0", x > left + width - 40 ? "end" : "middle", "faint"),
    ];
  });

function warpsCard(kernel) {
  const { rows, cycles } = kernel.timeline, partitions = profile.sm_partitions;
  const used = rows.map((row, slot) => ({ row, slot })).filter(({ row }) => row.trim());
  if (!used.length) return card("warps", "Warps of one SM", note("No timeline was recorded."));
  const left = 84, width = 1074, pitch = Math.min(16, Math.max(4, 320 / used.length));
  const reasons = Object.keys(labels.stalls), paths = new Map(), names = [];
  let y = 0;
  for (let i = 0; i < partitions; i++) {
    const own = used.filter(({ slot }) => slot % partitions === i);
    if (!own.length) continue;
    names.push(label(left - 8, y + (own.length * pitch) / 2 + 4, `partition ${i}`, "end", "faint"));
    for (const { row } of own) {
      const step = width / row.length;
      for (const run of row.matchAll(/([a-z])\1*/g)) {
        const reason = reasons[run[1].charCodeAt(0) - "a".charCodeAt(0)], length = run[0].length * step;
        paths.set(reason, `${paths.get(reason) ?? ""}M${left + run.index * step} ${y}h${length}v${pitch - 1}h${-length}z`);
      }
      y += pitch;
    }
    y += 6;
  }
  const seen = reasons.filter((reason) => paths.has(reason));
  return card("warps", "Warps of one SM",
    wide(drawing(1160, y + 18, "Timeline of warps",
      axis(cycles, left, width, 0, y - 6, (mark) => `${count(mark)} cycles`), names,
      seen.map((reason) =>
        svg("path", { d: paths.get(reason), fill: stallColor(reason), "shape-rendering": "crispEdges" },
          tooltip(labels.stalls[reason]))))),
    legend(seen.map((reason) => [stallColor(reason), labels.stalls[reason]])),
    note("A row is a warp slot, coloured by what fills most of each step, for the simulated part of one launch."));
}

const endOf = (item) => item.start_us + item.duration_us;

function programTimeline(chosen) {
  const { launches, transfers, totals } = profile;
  const lists = [[launches, totals.launches], [transfers, totals.transfers]];
  // Where one list was cut short, stop the other too, or the rest would look idle.
  const cut = Math.min(...lists.filter(([list, all]) => list.length < all).map(([list]) => endOf(list.at(-1))));
  const all = [...launches, ...transfers].filter((item) => item.start_us < cut);
  const begin = Math.min(...all.map((item) => item.start_us)), span = Math.max(...all.map(endOf)) - begin;
  if (!(span > 0)) return null;
  const lanes = [[undefined, "kernels"], ...Object.entries(labels.transfers)].filter(([kind]) =>
    all.some((item) => item.kind === kind));
  const left = 150, width = 1008, pitch = 24;
  const bar = (item) => {
    const kernel = profile.kernels[item.kernel_index];
    const color = !kernel ? "var(--transfer)" : kernel === chosen ? "var(--accent)"
      : "color-mix(in srgb, var(--accent) 40%, var(--card))";
    const box = svg("rect", {
      x: left + (width * (item.start_us - begin)) / span,
      y: pitch * lanes.findIndex(([kind]) => kind === item.kind) + 3,
      width: Math.max((width * item.duration_us) / span - 1, 1), height: pitch - 6, style: `fill: ${color}`,
    }, tooltip(`${kernel ? kernel.short_name : scaled(item.bytes, "B")}: ${time(item.duration_us)}`));
    return kernel ? svg("a", { href: linkTo(kernel), tabindex: -1 }, box) : box;
  };
  return [
    wide(drawing(1160, lanes.length * pitch + 26, "Timeline of kernels and transfers",
      axis(span, left, width, 0, lanes.length * pitch, (mark) => time(mark, brief)),
      lanes.map(([, name], i) => label(left - 8, i * pitch + 16, name, "end", "faint")), all.map(bar))),
    cut < Infinity && note(`The timeline shows the first ${count(all.length)} of ${
      count(totals.launches + totals.transfers)} launches and transfers; the table counts all.`),
  ];
}
