(() => {
  "use strict";
  const root = document.documentElement;
  const byId = (id) => document.getElementById(id);
  const colourOf = (name) => getComputedStyle(root).getPropertyValue(`--${name}`).trim();
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches);

  /** "0-3,8" as [[0, 3], [8, 8]], or null if it is no such list. */
  function parseRanges(text) {
    const parts = text.split(",").filter((part) => part.trim());
    const matches = parts.map((part) => /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(part));
    return matches.every(Boolean) ? matches.map(([, first, last]) => [+first, +(last ?? first)]) : null;
  }
  const overlap = (some, others) => some.some(([a, b]) => others.some(([c, d]) => a <= d && c <= b));

  function filterTree(ranges) {
    for (const branch of document.querySelectorAll(".tree [data-ranks]")) {
      const wanted = overlap(parseRanges(branch.dataset.ranks), ranges);
      branch.classList.toggle("away", ranges.length > 0 && !wanted);
      if (wanted) branch.open = true;
    }
  }

  const placeColours = [
    "#4c8fd6", "#f08c2e", "#3fae83", "#9a7bdc", "#d9b92b", "#e377b0", "#4fc0cf", "#a5734f", "#9cbf45", "#33599e",
  ];
  const otherPlace = 255;
  const levels = 254;

  function amountText(layer, byte) {
    let value = ((byte - 1) / levels) * layer.peak;
    if (layer.unit === "share") return `${Math.round(value * 100)}% of samples`;
    if (layer.unit === "percent") return `${Math.round(value)}%`;
    const units = ["B", "KiB", "MiB", "GiB", "TiB"];
    for (; value >= 1024 && units.length > 1; value /= 1024) units.shift();
    return `${value.toFixed(value < 10 && value > 0 ? 1 : 0)} ${units[0]}`;
  }

  function cellText(layer, byte) {
    if (byte === 0) return "unknown";
    if (!layer.places) return amountText(layer, byte);
    return byte === otherPlace ? "another place" : layer.places[byte - 1].text;
  }

  /** The colour of each byte of a layer. */
  function paletteOf(layer) {
    const [panel, hole, other] = ["panel", "hung", "unknown"].map(colourOf);
    const [low, high] = isDark() ? [[34, 48, 70], [255, 196, 80]] : [[222, 233, 246], [16, 52, 128]];
    return Array.from({ length: 256 }, (_, byte) => {
      if (byte === 0) return panel;
      if (layer.places) return layer.places[byte - 1]?.hole ? hole : (placeColours[byte - 1] ?? other);
      return `rgb(${low.map((part, i) => Math.round(part + ((high[i] - part) * (byte - 1)) / levels))})`;
    });
  }

  class HeatMap {
    static left = 64; // Room for the ranks' numbers.
    static top = 20; // For the verdict.
    static bottom = 22; // For the times.

    constructor(data) {
      Object.assign(this, data);
      for (const layer of this.layers) layer.cells = Uint8Array.from(atob(layer.cells), (c) => c.charCodeAt(0));
      const culprits = parseRanges(this.culprits);
      this.isCulprit = this.ranks.map((rank) => overlap([[rank, rank]], culprits));
      this.canvas = byId("heat-canvas");
      this.tip = byId("heat-tip");
      this.buttons = this.layers.map((layer) => this.addButton(layer.name, () => this.showLayer(layer)));
      this.reset = this.addButton("Show all ranks", () => find(""));
      this.layer = this.layers[0];
      this.showRanks([]);
      this.listen();
    }

    addButton(text, action) {
      const button = Object.assign(document.createElement("button"), { textContent: text, type: "button" });
      button.addEventListener("click", action);
      return byId("heat-layers").appendChild(button);
    }

    showLayer(layer) {
      this.layer = layer;
      this.draw();
    }

    showRanks(ranges) {
      const all = [...this.ranks.keys()];
      const wanted = all.filter((row) => overlap([[this.ranks[row], this.ranks[row]]], ranges));
      this.rows = wanted.length > 0 ? wanted : all;
      this.reset.hidden = this.rows.length === all.length;
      // Lines stay thick enough to see, so each may stand for several ranks.
      const count = Math.min(this.rows.length, 160);
      const start = (line) => Math.floor((line * this.rows.length) / count);
      this.lines = Array.from({ length: count }, (_, line) => this.rows.slice(start(line), start(line + 1)));
      this.lineHeight = Math.max(3, Math.min(24, Math.floor(480 / count)));
      this.draw();
    }

    byteAt(layer, column, row) {
      return layer.cells[column * this.ranks.length + row];
    }

    /** How much each byte stands out in a column, by its rarity or its distance from the median. Only so few
        do that they cannot cover the map and pass for the usual. */
    oddities(column) {
      const counts = new Array(256).fill(0);
      for (const row of this.rows) counts[this.byteAt(this.layer, column, row)]++;
      const known = [...counts.keys()].filter((byte) => byte > 0 && counts[byte] > 0);
      let below = 0;
      const median = known.find((byte) => (below += counts[byte]) * 2 >= this.rows.length - counts[0]);
      const oddity = (byte) => (this.layer.places ? 1 / counts[byte] : Math.abs(byte - median));
      const oddities = new Array(256).fill(0);
      let room = this.lines.length / 4;
      for (const byte of known.sort((a, b) => oddity(b) - oddity(a))) {
        if ((room -= counts[byte]) >= 0) oddities[byte] = oddity(byte);
      }
      return oddities;
    }

    /** Of the ranks that share a line: a culprit, else the oddest, else the first. */
    oddestRow(line, column, oddities) {
      const oddity = (row) => oddities[this.byteAt(this.layer, column, row)] + (this.isCulprit[row] ? 256 : 0);
      return line.reduce((best, row) => (oddity(row) > oddity(best) ? row : best));
    }

    columnX(column) {
      return Math.round(HeatMap.left + (column * (this.canvas.clientWidth - HeatMap.left)) / this.columns.length);
    }

    lineY(line) {
      return HeatMap.top + line * this.lineHeight;
    }

    draw() {
      const height = this.lineY(this.lines.length) + HeatMap.bottom;
      this.canvas.style.height = `${height}px`;
      this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
      this.canvas.height = height * devicePixelRatio;
      const pen = this.canvas.getContext("2d");
      pen.scale(devicePixelRatio, devicePixelRatio);
      const palette = paletteOf(this.layer);
      const gap = this.lineHeight >= 8 ? 1 : 0;
      this.columns.forEach(({ verdict }, column) => {
        const x = this.columnX(column);
        const width = this.columnX(column + 1) - x;
        pen.fillStyle = colourOf(verdict === "unknown" ? "edge" : verdict);
        pen.fillRect(x, 2, width, 10);
        const oddities = this.oddities(column);
        this.lines.forEach((line, index) => {
          pen.fillStyle = palette[this.byteAt(this.layer, column, this.oddestRow(line, column, oddities))];
          pen.fillRect(x, this.lineY(index), width, this.lineHeight - gap);
        });
      });
      this.drawLabels(pen);
      this.drawLegend(palette);
      this.buttons.forEach((button, i) => button.setAttribute("aria-pressed", this.layers[i] === this.layer));
    }

    drawLabels(pen) {
      const [muted, hung] = ["muted", "hung"].map(colourOf);
      Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign: "right", textBaseline: "middle", fillStyle: muted });
      pen.fillText("verdict", HeatMap.left - 8, 7);
      const taken = [];
      const label = (line, row, room) => {
        const y = this.lineY(line + 0.5);
        if (taken.some((other) => Math.abs(other - y) < room)) return;
        taken.push(y);
        pen.fillText(this.ranks[row], HeatMap.left - 8, y);
      };
      pen.fillStyle = hung;
      this.lines.forEach((line, index) => {
        const culprit = line.find((row) => this.isCulprit[row]);
        if (culprit === undefined) return;
        pen.fillRect(HeatMap.left - 5, this.lineY(index), 3, this.lineHeight);
        label(index, culprit, 14);
      });
      pen.fillStyle = muted;
      this.lines.forEach((line, index) => label(index, line[0], this.lineHeight >= 14 ? 14 : 30));

      pen.textAlign = "left";
      let free = 0;
      let last = "";
      this.columns.forEach(({ first }, column) => {
        const x = this.columnX(column);
        if (x < free || first === last || x > this.canvas.clientWidth - 60) return;
        pen.fillRect(x, this.lineY(this.lines.length), 1, 14);
        pen.fillText(first, x + 4, this.lineY(this.lines.length) + 12);
        [free, last] = [x + 110, first];
      });
    }

    drawLegend(palette) {
      let entries;
      if (this.layer.places) {
        const all = this.layer.places.map(({ text, hole }, i) => [palette[i + 1], text, hole || i < placeColours.length]);
        entries = all.filter(([, , hasColour]) => hasColour);
        if (entries.length < all.length) entries.push([palette[otherPlace], "other places"]);
      } else {
        entries = [1, 64, 128, 191, 255].map((byte) => [palette[byte], amountText(this.layer, byte)]);
      }
      for (const verdict of new Set(this.columns.map((column) => column.verdict))) {
        if (verdict !== "unknown") entries.push([colourOf(verdict), `verdict: ${verdict}`]);
      }
      const items = entries.map(([colour, text]) => {
        const item = document.createElement("span");
        item.appendChild(document.createElement("i")).style.background = colour;
        item.append(text);
        return item;
      });
      byId("heat-legend").replaceChildren(...items);
    }

    /** The line and the column nearest to the pointer. */
    locate({ offsetX, offsetY }) {
      const within = (value, count) => Math.max(0, Math.min(count - 1, Math.floor(value)));
      const across = (offsetX - HeatMap.left) / (this.canvas.clientWidth - HeatMap.left);
      return [
        within((offsetY - HeatMap.top) / this.lineHeight, this.lines.length),
        within(across * this.columns.length, this.columns.length),
      ];
    }

    spanOf(line, other) {
      const first = this.ranks[this.lines[Math.min(line, other)][0]];
      const last = this.ranks[this.lines[Math.max(line, other)].at(-1)];
      return first === last ? `${first}` : `${first}-${last}`;
    }

    describe(line, column) {
      const row = this.oddestRow(this.lines[line], column, this.oddities(column));
      const { first, last, verdict } = this.columns[column];
      const others = this.lines[line].length > 1 ? `, of ranks ${this.spanOf(line, line)}` : "";
      return [
        `rank ${this.ranks[row]}${this.hosts[row] && ` on ${this.hosts[row]}`}${others}`,
        `${first === last ? first : `${first} to ${last}`}, verdict: ${verdict}`,
        ...this.layers.map((layer) => `${layer.name}: ${cellText(layer, this.byteAt(layer, column, row))}`),
      ].join("\n");
    }

    listen() {
      let dragged = null;
      const on = (name, action) => this.canvas.addEventListener(name, action);
      on("pointerdown", (event) => ([dragged] = this.locate(event)));
      on("pointerup", (event) => {
        if (dragged !== null && event.button === 0) find(this.spanOf(dragged, this.locate(event)[0]));
        dragged = null;
        this.tip.hidden = true;
      });
      on("pointerleave", () => {
        dragged = null;
        this.tip.hidden = true;
      });
      on("pointermove", (event) => {
        const [line, column] = this.locate(event);
        this.tip.textContent = dragged === null ? this.describe(line, column) : `ranks ${this.spanOf(dragged, line)}`;
        this.tip.hidden = false;
        const onRight = event.offsetX > this.canvas.clientWidth / 2;
        this.tip.style.left = onRight ? "" : `${event.offsetX + 14}px`;
        this.tip.style.right = onRight ? `${this.canvas.clientWidth - event.offsetX + 14}px` : "";
        this.tip.style.top = `${event.offsetY + 14}px`;
      });
      addEventListener("resize", () => this.draw());
      prefersDark.addEventListener("change", () => this.draw());
    }
  }

  function find(text) {
    const input = byId("find");
    if (input.value !== text) input.value = text;
    const ranges = parseRanges(text);
    const known = ranges && (ranges.length === 0 || !map || map.ranks.some((rank) => overlap([[rank, rank]], ranges)));
    input.setAttribute("aria-invalid", !known);
    if (!known) return;
    // The tree above the map changes its height, which must not move the map from under the pointer.
    const before = map?.canvas.getBoundingClientRect().top;
    filterTree(ranges);
    map?.showRanks(ranges);
    if (map && document.activeElement !== input) scrollBy(0, map.canvas.getBoundingClientRect().top - before);
  }

  const map = byId("heat-data") && new HeatMap(JSON.parse(byId("heat-data").textContent));
  byId("find").addEventListener("input", (event) => find(event.target.value));
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    map?.draw();
  });
})();
