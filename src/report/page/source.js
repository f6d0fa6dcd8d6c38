// The source, with each line's share of the time.

function sourceRow(lineNumber, text, line, hottest) {
  const isWarm = line?.pct >= 0.5;
  return html("tr", { style: isWarm && `background: color-mix(in srgb, var(--heat) ${
      (45 * line.pct) / hottest}%, transparent)` },
    html("td", { class: "number" }, line?.pct >= 0.05 && percent(line.pct)),
    html("td", { class: "number faint" }, line && count(line.warp_instructions)),
    html("td", { class: "faint", title: isWarm && labels.stalls[line.stall] },
      isWarm && line.stall.replaceAll("_", " ")),
    html("td", { class: "number faint" }, lineNumber),
    html("td", { class: !line && "faint" }, text));
}

function fileRows(kernel, file) {
  const shown = kernel.lines.filter((line) => line.file === file && (file !== null || line.pct >= 0.2));
  const lines = new Map(shown.map((line) => [line.line, line]));
  const context = Object.hasOwn(kernel.context, file ?? "") ? kernel.context[file] : null;
  const numbers = [...new Set([...lines.keys(), ...Object.keys(context ?? {}).map(Number)])];
  const title = file === null ? "PTX, the lines with 0.2% or more" : context ? file : `${file} (could not be read)`;
  return [
    html("tr", { class: "file" }, html("td", { colspan: 5 }, title)),
    numbers.sort((a, b) => a - b).map((n, i) => [
      context && i > 0 && n > numbers[i - 1] + 1 && sourceRow("…"),
      sourceRow(n, lines.get(n)?.text ?? context?.[n], lines.get(n), kernel.lines[0].pct),
    ]),
  ];
}

// The lines come hottest first, so the files do too.
function sourceCard(kernel) {
  const files = [...new Set(kernel.lines.map((line) => line.file))];
  const heads = [["Time", "number"], ["Instructions", "number"], ["Main stall"], ["Line", "number"], [""]];
  return card("source", "Source",
    files.includes(null) && note("Compile with -lineinfo to see lines of your own source in place of the PTX."),
    !files.length ? note("No lines were recorded.") : html("div", { class: "scroll" },
      html("table", { class: "source" },
        html("tr", {}, heads.map(([words, kind]) => html("th", { class: kind }, words))),
        files.map((file) => fileRows(kernel, file)))));
}
